"""The thesis's printed scores, the logged ones and ours, side by side."""

from collections.abc import Callable, Iterable

import pandas as pd

from echolevel.config.design import CODED, base_name
from echolevel.config.options import TARGET_BASELINES
from echolevel.config.training import SavedSettings
from echolevel.report.catalogue import dataset_title
from echolevel.report.columns import INTERVALS, MEASURES, Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.printed import (
    FULL_FRAMES,
    FULL_WIDTH,
    logged_scores,
    printed_scores,
    width_of,
)
from echolevel.report.statistics import Estimate

MACRO = ("precision", "recall", "f1")
AS_CODED = (
    "As coded, a network gets the frames before the target frame and predicts that one. Printed "
    "is the thesis's table, and logged is the run in its repository, which for most rows is "
    "another run. Which images those two were scored on cannot be told."
)
SHIFTED = (
    "Precision, recall and F1 are averaged over both classes. The printed values stand under their "
    "right headings here: the thesis's column Precision holds F1, Recall holds precision, and F1 "
    "holds recall."
)


def _quoted(scores: pd.DataFrame, measure: str) -> Callable[[str], float | None]:
    return lambda row: scores[measure].get(tuple(row.split("/")))


def _ours(
    evidence: Evidence, measure: str, suffix: str = CODED
) -> Callable[[str], Estimate | None]:
    def value(row: str) -> Estimate | None:
        dataset, model = row.split("/")
        if not evidence.names("scores", dataset + suffix, model):
            return None
        return evidence.measure(dataset + suffix, model, measure).estimate()

    return value


def _iou_columns(evidence: Evidence) -> list[Column]:
    held_out, printed = _ours(evidence, "iou"), _quoted(printed_scores(), "iou")

    def distance(row: str) -> float | None:
        ours, theirs = held_out(row), printed(row)
        return ours.value - theirs if ours and theirs else None

    def baseline(name: str) -> Column:
        def value(row: str) -> float:
            return evidence.measure(row.split("/")[0] + CODED, name, "iou").estimate().value

        return Column(f"{name}_iou", name, value, "percent")

    return [
        Column("logged_iou", "Logged", _quoted(logged_scores(), "iou"), "percent"),
        Column("printed_iou", "Printed", printed, "percent"),
        Column("iou", "As coded, held out", held_out, "estimate"),
        Column("iou_minus_printed", "Less printed", distance, "percent"),
        Column("train_iou", "As coded, training images", _ours(evidence, "train_iou"), "estimate"),
        Column("written_iou", "As written", _ours(evidence, "iou", ""), "estimate"),
        *map(baseline, TARGET_BASELINES),
    ]


def _macro_columns(evidence: Evidence) -> list[Column]:
    columns = []
    for name in MACRO:
        word = MEASURES[name]
        columns += [
            Column(
                f"printed_{name}", f"{word}, printed", _quoted(printed_scores(), name), "percent"
            ),
            Column(f"logged_{name}", f"{word}, logged", _quoted(logged_scores(), name), "percent"),
            Column(name, f"{word}, ours", _ours(evidence, f"macro_{name}"), "estimate"),
        ]
    return columns


def _scale(trained: list[SavedSettings]) -> str:
    def span(values: Iterable[float]) -> str:
        numbers = sorted(map(round, values))
        return " to ".join(dict.fromkeys([f"{numbers[0]:,}", f"{numbers[-1]:,}"]))

    return (
        f"Ours as coded had {span(s.training.input_frames for s in trained)} input frames, width "
        f"{span(map(width_of, trained))} and {span(s.passes or 0 for s in trained)} passes over "
        f"the training images. The thesis's code has {FULL_FRAMES} input frames and width "
        f"{FULL_WIDTH:,}, and made up to 500 passes."
    )


def build(evidence: Evidence) -> Table:
    """``reproduction`` shows IoU, and its CSV has every column. The other shows the rest."""
    rows: dict[str, str | None] = {
        f"{base_name(dataset)}/{model}": dataset_title(dataset)
        for dataset in evidence.datasets
        for model, group in evidence.models.items()
        if dataset.endswith(CODED)
        and group == "thesis"
        and evidence.names("scores", dataset, model)
    }

    def seeds(row: str) -> int:
        dataset, model = row.split("/")
        return len(evidence.names("scores", dataset + CODED, model))

    columns = [
        Column("dataset", None, lambda row: row.split("/")[0]),
        Column("model", None, lambda row: row.split("/")[1]),
    ]
    pairs = (row.split("/") for row in rows)
    trained = [
        s for dataset, model in pairs for s in evidence.saved_settings(dataset + CODED, model)
    ]
    notes = [INTERVALS, AS_CODED, _scale(trained)]
    if evidence.settings.part == "reproduction":
        columns += _iou_columns(evidence)
        columns += [column._replace(heading=None) for column in _macro_columns(evidence)]
        notes.append(
            "All are IoU. As written is the text's task, every next mask, so it does not compare "
            "with the others. The baselines are on the held-out images as coded: copy is the last "
            "input mask, and thumbnail is that mask at 4x4 pixels."
        )
    else:
        columns += _macro_columns(evidence)
        notes.append(SHIFTED)
    return Table("result", rows, [*columns, Column("seeds", None, seeds)], notes)
