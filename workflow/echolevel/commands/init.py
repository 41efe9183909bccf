"""A new study folder. The rules stay in the package, so that an upgrade reaches them."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from echolevel.home import WORKFLOW_FOLDER

SNAKEFILE = """\
from echolevel.home import SNAKEFILE


include: SNAKEFILE


rule default:
    default_target: True
    input:
        rules.all.input,
"""


def init_folder(folder: Path) -> Iterator[str]:
    """Write the files that are not there yet, and say what became of each."""
    files = {
        "Snakefile": SNAKEFILE.encode(),
        ".gitignore": b"/.snakemake/\n/paper.pdf\n/results/*\n!/results/published/\n",
        ".gitattributes": b"results/published/** -text\n",
    }
    files |= {
        name: (WORKFLOW_FOLDER / name).read_bytes()
        for name in ("config.yaml", "slurm/profile.yaml")
    }
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(content)
            yield f"wrote {path}"
        except FileExistsError:
            yield f"kept  {path}, which was already there"
    yield f"Next: cd {shlex.quote(str(folder))} && snakemake demo --cores 2"
