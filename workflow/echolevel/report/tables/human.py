"""The solver and each roll-out against people's masks."""

from echolevel.evaluation.metrics import Array
from echolevel.report.agreement import EVERY_SPLIT
from echolevel.report.columns import INTERVALS, Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.statistics import Estimate, Measure


def build(evidence: Evidence) -> Table:
    def scores(row: str) -> Array:
        """(seeds, images)"""
        return evidence.arrays("agreement", evidence.dataset)[0][f"iou {row}"]

    def iou(row: str) -> Estimate | None:
        return Measure.mean_of(scores(row)).estimate() if scores(row).size else None

    columns = [
        Column("iou", "IoU", iou, "estimate"),
        Column("images", "Images", lambda row: scores(row).shape[1]),
    ]
    notes = [
        f"{INTERVALS} The last mask is compared with the majority of the human masks, with "
        "whichever of its regions fits better as the foreground. Void pixels count for neither "
        "side. Models are scored only on test images that have a human mask."
    ]
    scored = evidence.arrays("agreement", evidence.dataset)[0]
    models = {name: group for name, group in evidence.settings.models if f"iou {name}" in scored}
    return Table(
        "model", {EVERY_SPLIT: "The solver", "solver": "The solver", **models}, columns, notes
    )
