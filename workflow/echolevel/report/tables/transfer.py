"""Unchanged weights on other sizes, other datasets and images that no design choice has seen."""

from echolevel.report.catalogue import dataset_title
from echolevel.report.columns import INTERVALS, MEASURES, Column, Table
from echolevel.report.evidence import Evidence


def _heading(target: str) -> str:
    dataset, variant = dataset_title(target), target.partition("+")[2]
    if variant == "unseen":
        return f"{dataset}, images outside the study's sample"
    return f"{dataset}, test images at {variant.removesuffix('px')} pixels"


def build(evidence: Evidence) -> Table:
    rows: dict[str, str | None] = {
        f"{target}/{model}": _heading(target)
        for target in evidence.datasets
        for model in evidence.models
        if evidence.names("scores", target, model)
    }

    def measure(name: str) -> Column:
        def value(row: str) -> object:
            return evidence.estimate(*row.partition("/")[::2], name)

        return Column(name, MEASURES[name], value, "estimate")

    columns = [
        *map(measure, ("rollout_iou", "skill", "ahead_iou")),
        Column("images", "Images", lambda row: len(evidence.summaries(*row.split("/"))[0]["iou"])),
    ]
    notes = [
        INTERVALS,
        "The weights, the decoding and the z-score are those from training. The labels are the "
        "solver's at each size, with the same steps and squares.",
    ]
    return Table("result", rows, columns, notes)
