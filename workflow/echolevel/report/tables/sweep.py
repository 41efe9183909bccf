"""The points of a sweep, with the echo state test of each."""

from echolevel.report.columns import INTERVALS, Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.reservoirs import (
    ECHO_NOTE,
    Trial,
    echo_columns,
    iou_of,
    layout,
    lines,
    mean_score,
    points,
    worst_probe,
)


def build(evidence: Evidence) -> Table:
    rows, places = {}, {}
    for factor, line in lines(evidence).items():
        for value in line:
            row = f"{factor}={'none' if value is None else value}"
            rows[row], places[row] = factor.capitalize(), (factor, value)

    def point(row: str) -> list[Trial]:
        factor, value = places[row]
        return lines(evidence)[factor][value]

    def status(row: str) -> str:
        return ", ".join(dict.fromkeys(trial["status"] for trial in point(row)))

    columns = [
        Column("iou", "IoU", lambda row: iou_of(point(row)).estimate(), "estimate"),
        Column("f1", "F1", lambda row: mean_score(evidence, point(row), "f1"), "percent"),
        *echo_columns(lambda row: worst_probe([trial["echo"] for trial in point(row)])),
        Column("status", "Training", status),
        Column("updates", "Updates", lambda row: max(trial["updates"] for trial in point(row))),
    ]
    seeds = len(points(evidence)[0])
    basis = "one seed" if seeds == 1 else f"{seeds} seeds"
    notes = [f"{layout(evidence).model} on the test split, {basis}. {INTERVALS}", ECHO_NOTE]
    return Table("point", dict(rows), columns, notes)
