"""Write this folder's pins from pyproject.toml's dependencies and the versions installed here."""

import re
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
HEAD = "# Written by `make pins` from pyproject.toml.\n"
#: Jobs do not need Snakemake itself, so their conda environment leaves it out.
LAUNCHER = ("snakemake", "snakemake-executor-plugin-slurm", "pygments")


def wanted() -> dict[str, list[str]]:
    """The package names for each requirements file."""
    project = tomllib.loads((FOLDER.parent / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    lists = {"requirements.txt": project["dependencies"]}
    lists |= {f"{extra}.txt": extras[extra] for extra in ("test", "lint", "bench")}
    return {file: [re.split("[<>=]", line)[0] for line in lines] for file, lines in lists.items()}


def conda_file(pins: list[str]) -> str:
    lines = "".join(f"      - {pin}\n" for pin in pins if pin.partition("=")[0] not in LAUNCHER)
    channels = "channels:\n  - conda-forge\n"
    return f"{HEAD}{channels}dependencies:\n  - python=3.11\n  - pip\n  - pip:\n{lines}"


if __name__ == "__main__":
    for file, names in wanted().items():
        pins = [f"{name}=={version(name).partition('+')[0]}" for name in names]
        (FOLDER / file).write_text(HEAD + "".join(f"{pin}\n" for pin in pins))
        if file == "requirements.txt":
            (FOLDER / "echolevel.yaml").write_text(conda_file(pins))
    print(f"Pinned the versions in {sys.prefix}.")
