"""What a stage's ``run`` function is handed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Task:
    """One job's settings and files.

    ``settings`` and the inputs decide the result. ``site`` holds what should not: the device,
    where the user keeps their files, how often to checkpoint.
    """

    settings: dict[str, Any]
    inputs: dict[str, Path]
    outputs: dict[str, Path]
    site: dict[str, Any] = field(default_factory=dict)
    threads: int = 1
    #: The study's folder.
    root: Path = Path()
    #: A folder for checkpoints, seen only by jobs with the same data, settings and code.
    scratch: Path = Path()
    #: A folder for TensorBoard's events.
    events: Path = Path("logs")
    #: Filled in by a stage that computes on something other than the CPU.
    device: str = "cpu"
    #: Filled in by a table: for each row and column, the inputs that the cell was computed from.
    cells: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    def inputs_under(self, prefix: str) -> dict[str, Path]:
        """The inputs named ``prefix/...``, by the rest of their names."""
        head = prefix + "/"
        return {k.removeprefix(head): v for k, v in self.inputs.items() if k.startswith(head)}
