"""A table whose cells are computed one at a time, so that each can be traced on its own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from echolevel.config.training import SavedSettings
from echolevel.report.evidence import Evidence

GROUPS = {
    "thesis": "The thesis's models",
    "further": "Further models",
    "baseline": "Baselines",
    "ours": "Level sets, fitted on people's masks",
    "peer": "Peers, fitted on the same masks",
    "chosen": "The kind that echolevel fit chooses",
    "imitator": "Trained on the solver's sequences",
    "plain": "Without any model",
}
MEASURES = {
    "iou": "IoU",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "skill": "Skill",
    "rollout_iou": "Roll-out IoU",
    "ahead_iou": "IoU, ten steps ahead",
    "change_iou": "Change IoU",
    "boundary_f1": "Boundary F1",
}
INTERVALS = (
    "Percent. Brackets hold 95% intervals, which need five test images. They cover the choice of "
    "images and, where there are several, of seeds; ± is then the standard deviation over seeds."
)
SUFFIXES = ("", "_low", "_high", "_sd")  # the four CSV columns of an estimate


class Column(NamedTuple):
    name: str
    heading: str | None  # None keeps it to the CSV
    value: Callable[[str], Any]  # of the row's name
    kind: str = "plain"  # or percent, or estimate
    leads: bool = False  # shown first, wherever it stands in the CSV


@dataclass
class Table:
    key: str  # what a row is
    rows: dict[str, str | None]  # each row's name, and its group
    columns: list[Column]
    notes: list[str] = field(default_factory=list)


def measures(evidence: Evidence, *names: str, model: Callable[[str], str] = str) -> list[Column]:
    """Test measures on the job's dataset, of the ``model`` that a row stands for."""

    def column(name: str) -> Column:
        def value(row: str) -> Any:
            return evidence.estimate(evidence.dataset, model(row), name)

        return Column(name, MEASURES[name], value, "estimate")

    return [column(name) for name in names]


def setting(
    evidence: Evidence,
    name: str,
    heading: str | None,
    pick: Callable[[SavedSettings], Any] | None = None,
) -> Column:
    """A column from the settings of each row's trained model."""
    pick = pick or attrgetter(name)
    return Column(name, heading, lambda row: evidence.across_seeds(evidence.dataset, row, pick))
