"""The environment of a job on a compute node.

Slurm starts one Snakemake there, which starts a second through ``srun``. This runs in both.
"""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

from echolevel.engine.frozen import STATE

#: The variables by which Slurm's programs find their controller.
CONFIGURATION = ("SLURM_CONF", "SLURM_CONF_SERVER")
#: The plugin drops those before it calls ``srun``. It then finds a script with this line.
SRUN = 'eval "exec env $ECHOLEVEL_SRUN \\"\\$@\\""'


def prepare_node() -> None:
    environment, srun = os.environ, shutil.which("srun")
    if srun and (folder := environment.pop("ECHOLEVEL_NODE_PATH", None)):
        kept = [f"{name}={environment[name]}" for name in CONFIGURATION if name in environment]
        environment["ECHOLEVEL_SRUN"] = shlex.join([*kept, f"PATH={environment['PATH']}", srun])
        environment["PATH"] = f"{folder}{os.pathsep}{environment['PATH']}"
    # The second Snakemake makes its cache there, whatever the profile says.
    cache = os.path.expanduser(environment.get("XDG_CACHE_HOME") or "~/.cache")
    if not _can_write(Path(cache, "snakemake/source-cache")):
        environment["XDG_CACHE_HOME"] = str(STATE.absolute() / "cache")


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"\n")  # a full quota allows an empty file
    except OSError:
        return False
    return True
