"""The points of a sweep, with the echo state test of each."""

from typing import Any

from echolevel.report.evidence import Evidence
from echolevel.report.reservoirs import ECHO_NOTE, echo_columns, iou_of
from echolevel.report.table import INTERVALS, Column, Table


def build(evidence: Evidence) -> Table:
    sweep = evidence.settings["sweep"]
    rows, places = {}, {}
    for factor, indices in sweep["factors"].items():
        for index in indices:
            value = evidence.trials(sweep["key"])[index]["point"][factor]
            row = f"{factor}={'none' if value is None else value}"
            rows[row], places[row] = factor.capitalize(), index

    def trial(row: str) -> dict[str, Any]:
        return evidence.trials(sweep["key"])[places[row]]

    columns = [
        Column("iou", "IoU", lambda row: iou_of(trial(row)).estimate(), "estimate"),
        Column("f1", "F1", lambda row: trial(row)["f1"], "percent"),
        *echo_columns(lambda row: trial(row)["echo"] or {}),
        Column("status", "Training", lambda row: trial(row)["status"]),
        Column("updates", "Updates", lambda row: trial(row)["updates"]),
    ]
    notes = [f"{sweep['model']} on the test split, one seed. {INTERVALS}", ECHO_NOTE]
    return Table("point", dict(rows), columns, notes)
