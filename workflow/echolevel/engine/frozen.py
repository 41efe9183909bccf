"""A run's settings and code, copied aside so that editing them cannot reach a queued job."""

import hashlib
import os
import pickle
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from echolevel.records.digests import value_digest
from echolevel.records.job import Job
from echolevel.records.record import Git

if TYPE_CHECKING:
    from echolevel.records.code import Code

STATE = Path(".snakemake/echolevel")
FAILED = ".failed"  # ends the name of a note in which a job says why it failed

MAIN = """\
import sys

sys.path[0] = {code!r}
from echolevel.engine.runner import main

main({run!r}, *sys.argv[1:])
"""


@dataclass
class Order:
    """All that the runner is told about one job."""

    job: Job
    root: str  # the study's folder
    git: Git
    reason: str = ""
    forced: bool = False  # by the user, so no kept result may stand in
    relied_on: Sequence[str] = ()  # other results stand only if these outputs come out as before


class FrozenRun:
    """A folder that Python runs as the program of any job whose order it holds."""

    def __init__(self, code: "Code") -> None:
        STATE.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="run-", dir=STATE)).resolve()
        files = code.files
        # Named by its content, so that later runs reuse its bytecode and the compiled solver.
        name = f"code-{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}"
        self.code = self.folder.with_name(name)
        if not self.code.exists():
            for name, content in files.items():
                (self.folder / "code" / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / "code" / name).write_bytes(content)
            os.rename(self.folder / "code", self.code)
        program = MAIN.format(code=str(self.code), run=str(self.folder))
        (self.folder / "__main__.py").write_bytes(program.encode())

    def store(self, name: str, value: Any) -> None:
        (self.folder / value_digest(name)).write_bytes(pickle.dumps(value))

    def close(self) -> list[str]:
        """Delete the folder. Return what each failed job gave as the cause."""
        causes = [note.read_bytes().decode() for note in sorted(self.folder.glob("*" + FAILED))]
        shutil.rmtree(self.folder, ignore_errors=True)
        return causes


def read_stored(run: Path, name: str) -> Any:
    """Only what this very run stored is unpickled: its folder is private to the user."""
    return pickle.loads((run / value_digest(name)).read_bytes())


def count_finished(run: Path, record: str) -> str:
    """Note that a job has finished, and say how far the run is."""
    (run / f"{value_digest(record)}.done").touch()
    done = len(list(run.glob("*.done")))
    return f"job {done} of {max(done, read_stored(run, 'total'))}"


def git_state(folder: Path) -> Git:
    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        return done.stdout

    commit = git("rev-parse", "--verify", "-q", "HEAD").strip() if shutil.which("git") else ""
    if not commit:
        return Git()
    changes = git("status", "--porcelain", "--", ".", ":!results", ":!.snakemake")
    return Git(commit=commit, dirty=bool(changes))
