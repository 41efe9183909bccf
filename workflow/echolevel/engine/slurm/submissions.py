"""A run's jobs on Slurm, listed on disk so that none is left running when Snakemake is gone."""

import os
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path

from echolevel.engine.frozen import STATE
from echolevel.engine.slurm import wrappers
from echolevel.engine.slurm.node import CONFIGURATION, SRUN
from echolevel.errors import UserError

#: Longer than a site's KillWait and epilog usually take.
WAIT_SECONDS = 300


class Submissions:
    """A folder with the wrappers of Slurm's programs, and the list of jobs that they keep."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-", dir=STATE)).resolve()
        (self.folder / wrappers.SUBMITTED).touch()
        script = str(shutil.copy(wrappers.__file__, self.folder))
        for name in ("sbatch", "squeue"):
            command = shlex.join([sys.executable, "-I", "-S", script, str(self.folder), name])
            _write_program(self.folder / name, f'exec {command} "$@"')
        _write_program(self.folder / "node/srun", SRUN)
        os.environ["ECHOLEVEL_NODE_PATH"] = str(self.folder / "node")
        os.environ["PATH"] = f"{self.folder}{os.pathsep}{os.environ['PATH']}"
        if "SLURM_JOB_ID" in os.environ:
            # Snakemake is itself in a job. The plugin would drop all of these, SLURM_CONF too.
            for name in {name for name in os.environ if name.startswith("SLURM_")}:
                if name not in CONFIGURATION:
                    del os.environ[name]

    def add_study(self, root: Path) -> None:
        with (self.folder / "studies").open("a") as file:
            file.write(f"{root}\n")

    def close(self) -> None:
        """End any job that is left, and show why Slurm would not start one."""
        for note in sorted(self.folder.glob("*" + wrappers.REFUSED)):
            print(f"\nError in {note.read_text()}", file=sys.stderr)
        try:
            _cancel(self.folder, "that are still on the cluster")
        except UserError as error:
            print(f"Error: {error}", file=sys.stderr)


def cancel_abandoned(root: Path) -> None:
    """End the jobs that earlier runs submitted for a study at which no Snakemake is at work."""
    if shutil.which("squeue"):
        for listing in sorted(STATE.glob("slurm-*/studies")):
            if str(root) in listing.read_text().splitlines():
                _cancel(listing.parent, "that an earlier run left on the cluster")


def _cancel(folder: Path, which: str) -> None:
    """Wait until the jobs have ended, then delete the folder. Training saves a checkpoint first."""
    for name in set(wrappers.submitted(folder).values()):
        deadline = time.monotonic() + WAIT_SECONDS
        if jobs := wrappers.queue(name, "%i"):
            print(f"Cancelling the jobs {which}: {', '.join(jobs)}", file=sys.stderr, flush=True)
            wrappers.ask("scancel", *jobs)
        while jobs and time.monotonic() < deadline:
            time.sleep(2)
            jobs = wrappers.queue(name, "%i")
        if jobs != []:
            cause = f"these have not ended: {', '.join(jobs)}" if jobs else "squeue fails"
            raise UserError(
                f"cannot stop the jobs {which}; {cause}. Run again later, or delete {folder} if "
                "you know that none of them is running."
            )
    shutil.rmtree(folder, ignore_errors=True)


def _write_program(path: Path, line: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o700)
