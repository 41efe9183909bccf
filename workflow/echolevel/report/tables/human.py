"""Every segmenter against people's masks: one row each, or one for each amount of labels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from echolevel.config.fitting import CHOICE, PEERS, PLAIN
from echolevel.report.columns import INTERVALS, Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.human import AS_WRITTEN, MEASURES, Agreement

GAIN = (
    "Over its peer is the paired difference in IoU: "
    + ", and ".join(f"{ours} less {peer}" for ours, peer in PEERS.items())
    + ". Each seed draws its own labelled images from the training split. A row is blank where "
    "there were too few."
)
UNMOVED = (
    "A model that imitates the solver starts from a threshold here, and keeps it unless its own "
    "steps lower the Chan-Vese energy. Equal rows are that threshold's score, not the models'."
)


def build(evidence: Evidence) -> Table:
    agreement, by_amount = Agreement(evidence), evidence.settings.part == "human_labelled"
    rows: dict[str, str | None] = dict(evidence.models)
    if by_amount:
        rows = {f"{m}/{n}": f"Labelled images: {n}" for n in agreement.amounts for m in rows}

    def column(name: str, heading: str, value: Callable[..., Any], kind: str = "plain") -> Column:
        def cell(row: str) -> Any:
            model, _, labelled = row.partition("/")
            return value(model, labelled=labelled or None)

        return Column(name, heading, cell, kind)

    def images(model: str, labelled: str | None) -> int:
        return next((len(run["images"]) for run in agreement.runs(model, labelled)), 0)

    def chosen(model: str, labelled: str | None) -> str | None:
        stored = evidence.json("fit_settings", *agreement.key(model, labelled)) * (model == CHOICE)
        return ", ".join(dict.fromkeys(each["fitted"] for each in stored if each["fitted"])) or None

    def seconds(model: str, labelled: str | None) -> float | None:
        times = [
            each["seconds"] for each in evidence.json("fit_time", *agreement.key(model, labelled))
        ]
        return round(float(np.median(times)), 1) if agreement.runs(model, labelled) else None

    columns = [
        *(
            column(name, heading, partial(agreement.estimate, measure=name), "estimate")
            for name, heading in MEASURES.items()
        ),
        column("over_peer", "Over its peer", agreement.gain, "estimate"),
        column("labelled", "Labelled", agreement.labelled),
        column("images", "Scored", images),
        column("chosen", "Chosen", chosen),
        *[column("fit_seconds", "Fit (s)", seconds)] * by_amount,
    ]
    imitators = [m for m in evidence.models if m != PLAIN and not agreement.is_fitted(m)]
    notes = [f"{INTERVALS} {AS_WRITTEN} {GAIN}", *[UNMOVED] * bool(imitators)]
    return Table("model", rows, columns, notes)
