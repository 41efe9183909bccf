"""Each tested reservoir's forgetting and memory, beside its score."""

from collections.abc import Callable
from typing import Any

from echolevel.report.columns import INTERVALS, Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.reservoirs import ECHO_NOTE, echo_columns, worst_probe


def build(evidence: Evidence) -> Table:
    def option(key: str) -> Callable[[str], Any]:
        return lambda row: evidence.across_seeds(*place[row], lambda s: s.model.options[key])

    def probe(row: str) -> dict[str, Any]:
        return worst_probe(evidence.json("echo", *place[row]))

    pairs = [(dataset, model) for model in evidence.models for dataset in evidence.datasets]
    place = {"/".join(pair): pair for pair in pairs if evidence.names("scores", *pair)}
    columns = [
        Column("leak", "Leak", option("leak")),
        Column("radius", "Radius", option("radius")),
        *echo_columns(probe),
        Column(
            "iou", "IoU", lambda row: evidence.measure(*place[row], "iou").estimate(), "estimate"
        ),
    ]
    return Table("reservoir", dict.fromkeys(place), columns, [INTERVALS, ECHO_NOTE])
