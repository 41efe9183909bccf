"""The solver and each roll-out against people's masks."""

import numpy as np

from echolevel.evaluation.metrics import Array
from echolevel.report.evidence import Evidence
from echolevel.report.statistics import Estimate, Measure
from echolevel.report.table import INTERVALS, Column, Table

EVERY_SPLIT = "solver (all splits)"


def either_way(masks: Array, human: Array) -> Array:
    """Each image's IoU, with whichever of its two regions fits better as the foreground."""
    both = np.stack([masks, ~masks])
    shared, joined = (both & human).sum((2, 3)), (both | human).sum((2, 3))
    return np.where(joined > 0, shared / np.maximum(joined, 1), 1).max(0)


def build(evidence: Evidence) -> Table:
    def chosen(row: str) -> dict[str, Array]:
        stored = evidence.arrays("human", evidence.dataset)[0]
        keep = (stored["test_row"] >= 0) | (row == EVERY_SPLIT)
        return {name: array[keep] for name, array in stored.items()}

    def iou(row: str) -> Estimate | None:
        labelled = chosen(row)
        if not len(human := labelled["human"]):
            return None
        seeds = [labelled["solver"]]
        if row in evidence.models:
            seeds = [
                np.unpackbits(last[labelled["test_row"]], axis=-1, count=human.shape[-1]) > 0
                for last in evidence.counts(evidence.dataset, row, "last")
            ]
        return Measure.mean_of(np.array([either_way(masks, human) for masks in seeds])).estimate()

    columns = [
        Column("iou", "IoU", iou, "estimate"),
        Column("images", "Images", lambda row: len(chosen(row)["human"])),
    ]
    notes = [
        f"{INTERVALS} The last mask is compared with the majority of the human masks, with "
        "whichever of its regions fits better as the foreground. Models are scored only on test "
        "images that have a human mask."
    ]
    rows = dict.fromkeys([EVERY_SPLIT, "solver"], "The solver") | evidence.models
    return Table("model", dict(rows), columns, notes)
