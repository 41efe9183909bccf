"""The paper's tables, as excerpts of the study's. A table that the study lacks is left out."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from echolevel.config.design import base_name
from echolevel.config.fitting import PEERS
from echolevel.files import read_json
from echolevel.report.catalogue import dataset_title
from echolevel.report.columns import GROUPS, MEASURES
from echolevel.report.findings import Findings
from echolevel.report.formats import percent
from echolevel.report.statistics import Estimate

#: The headings, then the rows. A lone text begins a group of rows.
Grid = list[list[str] | str]
ACROSS = 4  # columns with intervals that fit the page
LEAD = "bsd"  # the dataset of the ablations, and so of the figures
#: The columns shown of the table `reproduction`, and their headings.
REPRODUCTION = {
    "printed_iou": "Printed",
    "logged_iou": "Logged",
    "iou": "Ours, held out",
    "train_iou": "Ours, training images",
    "thumbnail_iou": "thumbnail",
    "copy_iou": "copy",
}
DESCRIPTIONS = {
    "cesn": "encoder, frozen reservoir, dense head",
    "crnn": "encoder, plain recurrent cell, dense head",
    "clstm": "encoder, LSTM, dense head",
    "cgru": "encoder, GRU, dense head",
    "cnn3d": "convolutions over space and time",
    "cgru_spatial": "cgru with a convolutional head",
    "cesn_spatial": "cesn with a convolutional head",
    "cgru_closed_loop": "cgru, also trained on its own masks",
    "esn": "frozen encoder and reservoir, ridge readout",
    "lsm": "a reservoir of spiking neurons",
    "evolino": "an evolved LSTM with a fitted readout",
    "local_esn": "a small reservoir at every pixel",
    "local_esn_data": "local_esn without the solver's terms",
    "convgru": "a small convolutional GRU",
    "rls": "our reading of the Recurrent Level Set",
}


def _score(table: pd.DataFrame, row: str, column: str) -> str:
    """Percent, with its interval if it has one."""
    if row not in table.index:
        return ""
    value, low, high = table.loc[row].reindex([column, f"{column}_low", f"{column}_high"])
    return percent(Estimate(value, low, high))


def _count(value: Any) -> str:
    return f"{value:,.0f}" if pd.notna(value) and not isinstance(value, str) else _text(value)


def _text(value: Any) -> str:
    return str(value) if pd.notna(value) else ""


def _grouped(rows: Iterable[tuple[str, list[str]]]) -> Iterator[list[str] | str]:
    last = None
    for group, row in rows:
        if group != last:
            yield (last := group)
        yield row


def lead_dataset(findings: Findings) -> str | None:
    return LEAD if LEAD in findings.scores else next(iter(findings.scores), None)


def _data(findings: Findings) -> Iterator[Grid]:
    listings = {
        name: findings.root / job.outputs["listing"].path
        for job in sorted(findings.jobs, key=lambda job: job.job)
        if job.rule == "prepare_images" and base_name(name := job.job.partition("/")[2]) == name
    }
    rows: Grid = [
        [dataset_title(name), *map(_count, read_json(listings[name])["images"].values())]
        for name in dict.fromkeys([*findings.scores, *findings.of_part("human")])
        if name in listings and listings[name].exists()
    ]
    if rows:
        yield [["Dataset", "Training", "Validation", "Test"], *rows]


def _models(findings: Findings) -> Iterator[Grid]:
    if (lead := lead_dataset(findings)) is None:
        return
    scores, cost = findings.scores[lead], findings.of_part("cost")[lead]
    updates = findings.of_part("parameters")[lead].updates
    rows = (
        (
            GROUPS[scores.group[model]],
            [
                model,
                DESCRIPTIONS.get(model, "") + ", informed" * (scores.inputs[model] == "informed"),
                *map(_count, (cost.parameters[model], updates[model])),
                _count(cost.training_cpu_seconds[model]),
            ],
        )
        for model in updates.index
    )
    head = ["Model", "What it is", "Parameters", "Updates", f"CPU seconds, {dataset_title(lead)}"]
    yield [head, *_grouped(rows)]


def _reproduction(findings: Findings) -> Iterator[Grid]:
    for table in findings.of_part("reproduction").values():
        rows = (
            (
                dataset_title(str(table.dataset[row])),
                [table.model[row], *(_score(table, row, column) for column in REPRODUCTION)],
            )
            for row in table.index
        )
        yield [["Model", *REPRODUCTION.values()], *_grouped(rows)]


def _scores(findings: Findings) -> Iterator[Grid]:
    if not (tables := findings.scores):
        return
    names = MEASURES | {"iou": "Next-step IoU"}
    measures = ["iou", "rollout_iou", "ahead_iou", "change_iou"][: max(2, ACROSS // len(tables))]
    pairs = [(measure, dataset) for measure in measures for dataset in tables]
    fullest_first = sorted(tables.values(), key=len, reverse=True)
    groups = {model: group for table in fullest_first for model, group in table.group.items()}
    for first in range(0, len(pairs), ACROSS):
        shown = pairs[first : first + ACROSS]
        rows = (
            (GROUPS[group], [model, *(_score(tables[d], model, m) for m, d in shown)])
            for model, group in groups.items()
        )
        yield [["Model", *(f"{names[m]}\n{dataset_title(d)}" for m, d in shown)], *_grouped(rows)]


def _ablations(findings: Findings) -> Iterator[Grid]:
    columns = {
        "iou": "Next-step IoU",
        "iou_change": "Its change",
        "rollout_iou": "Roll-out IoU",
        "rollout_iou_change": "Its change",
    }
    rows = [
        (
            f"{table.index[0]} on {dataset_title(dataset)}",
            [row.partition("+")[2] or "unchanged", *(_score(table, row, c) for c in columns)],
        )
        for part in ("ablations", "reservoir_ablations")
        for dataset, table in findings.of_part(part).items()
        for row in table.index
    ]
    if rows:
        yield [["Variant", *columns.values()], *_grouped(rows)]


def _transfer(findings: Findings) -> Iterator[Grid]:
    for table in findings.of_part("transfer").values():
        targets, models = (
            list(dict.fromkeys(row.split("/")[part] for row in table.index)) for part in (0, 1)
        )
        rows = (
            [
                f"{dataset_title(target)}, {target.partition('+')[2]}",
                *(_score(table, f"{target}/{model}", "rollout_iou") for model in models),
            ]
            for target in targets
        )
        yield [["Images", *models], *rows]


def _human(findings: Findings) -> Iterator[Grid]:
    """Only the datasets with enough masks for an interval."""
    tables = {
        name: table
        for name, table in findings.of_part("human").items()
        if table.iou_low[table.labelled.notna()].notna().any()
    }
    if not tables:
        return
    kinds = dict.fromkeys(row for t in tables.values() for row in t.index[t.labelled.notna()])
    rows = [[kind, *(_score(t, kind, "iou") for t in tables.values())] for kind in kinds]
    rows += (
        [f"{ours} less {peer}, paired", *(_score(t, ours, "over_peer") for t in tables.values())]
        for ours, peer in PEERS.items()
        if {ours, peer} <= kinds.keys()
    )
    head = (f"{dataset_title(n)}, from {_count(t.labelled.max())} masks" for n, t in tables.items())
    yield [["Segmenter", *head], *rows]


def _claims(findings: Findings) -> Iterator[Grid]:
    for table in findings.of_part("claims").values():
        rows = (
            (
                "The thesis's claims" if pd.notna(claim.thesis) else "This project's own claims",
                [name, claim.statement, _text(claim.thesis), claim.verdict],
            )
            for name, claim in table.iterrows()
        )
        yield [["", "Claim", "The thesis", "Verdict here"], *_grouped(rows)]


def tables_of(findings: Findings) -> dict[str, list[Grid]]:
    makers = (_data, _models, _reproduction, _scores, _ablations, _transfer, _human, _claims)
    return {make.__name__.lstrip("_"): list(make(findings)) for make in makers}
