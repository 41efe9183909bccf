"""The echo state test of the reservoirs that Tables 2, 4, 6 and 8 print."""

from collections.abc import Callable
from typing import Any

from echolevel.report.columns import Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.reservoirs import ECHO_NOTE, echo_columns, printed_trials, worst_probe

OPTIONS = {"units": "Units", "leak": "Leak", "sparsity": "Sparsity", "radius": "Radius"}


def build(evidence: Evidence) -> Table:
    def trial(row: str) -> dict[str, Any]:
        return printed_trials(evidence, row)[row]

    def option(key: str) -> Callable[[str], Any]:
        return lambda row: trial(row)["point"].get(key)

    columns = [
        *(Column(key, heading, option(key)) for key, heading in OPTIONS.items()),
        *echo_columns(lambda row: worst_probe([trial(row)["echo"]])),
        Column("updates", "Updates", lambda row: trial(row)["updates"]),
    ]
    notes = [ECHO_NOTE, "The frames pass through the network's encoder, after that many updates."]
    return Table("dataset", dict.fromkeys(printed_trials(evidence)), columns, notes)
