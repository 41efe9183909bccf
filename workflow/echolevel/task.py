"""What a stage's ``run(task, settings)`` gets beside its settings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class UserFile(NamedTuple):
    """One of the user's own files, and its digest when the run was planned."""

    path: str
    sha256: str


@dataclass
class Site:
    """What a job needs that does not decide its result, so that changing it reruns nothing."""

    device: str = "cpu"
    checkpoint_seconds: float = float("inf")
    #: The text of a user's model file. Its digest is part of the job's code.
    source: str | None = None
    #: The user's images and masks, by name. Their joint digests are among the job's settings.
    files: dict[str, UserFile] = field(default_factory=dict)
    masks: dict[str, UserFile] = field(default_factory=dict)
    #: The addresses that an archive is downloaded from, and the user's copy to take instead.
    urls: list[str] = field(default_factory=list)
    copy: str | None = None
    #: Where the project keeps its one copy of that archive.
    shared: str | None = None


@dataclass
class Task:
    """One job's files, and where it runs."""

    inputs: dict[str, Path]
    outputs: dict[str, Path]
    site: Site = field(default_factory=Site)
    threads: int = 1
    #: The study's folder.
    root: Path = Path()
    #: A folder for checkpoints, seen only by jobs with the same data, settings and code.
    scratch: Path = Path()
    #: A folder for TensorBoard's events.
    events: Path | None = None
    #: Filled in by a stage that computes on something other than the CPU.
    device: str = "cpu"
    #: Filled in by a table: for each row and column, the inputs that the cell was computed from.
    cells: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    def inputs_under(self, prefix: str) -> dict[str, Path]:
        """The inputs named ``prefix/...``, by the rest of their names."""
        head = prefix + "/"
        return {k.removeprefix(head): v for k, v in self.inputs.items() if k.startswith(head)}
