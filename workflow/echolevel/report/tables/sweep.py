"""The points of a sweep, with the echo state test of each."""

from typing import Any

from echolevel.report.columns import INTERVALS, Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.reservoirs import ECHO_NOTE, echo_columns, iou_of, layout, lines


def build(evidence: Evidence) -> Table:
    rows, places = {}, {}
    for factor, line in lines(evidence).items():
        for value in line:
            row = f"{factor}={'none' if value is None else value}"
            rows[row], places[row] = factor.capitalize(), (factor, value)

    def trial(row: str) -> dict[str, Any]:
        factor, value = places[row]
        return lines(evidence)[factor][value]

    columns = [
        Column("iou", "IoU", lambda row: iou_of(trial(row)).estimate(), "estimate"),
        Column("f1", "F1", lambda row: trial(row)["f1"], "percent"),
        *echo_columns(lambda row: trial(row)["echo"] or {}),
        Column("status", "Training", lambda row: trial(row)["status"]),
        Column("updates", "Updates", lambda row: trial(row)["updates"]),
    ]
    notes = [f"{layout(evidence).model} on the test split, one seed. {INTERVALS}", ECHO_NOTE]
    return Table("point", dict(rows), columns, notes)
