"""Each test image's scores against people's mask."""

from functools import cache, partial

from echolevel.config.fitting import PLAIN
from echolevel.evaluation.metrics import Array
from echolevel.report.columns import Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.human import AS_WRITTEN, MEASURES, Agreement


def build(evidence: Evidence) -> Table:
    agreement = Agreement(evidence)
    models = [model for model in evidence.models if model != PLAIN and agreement.runs(model)]
    names = agreement.runs(models[0])[0]["images"].tolist() if models else []
    rows = {name: index for index, name in enumerate(names)}

    @cache
    def means(model: str, measure: str) -> Array:
        return agreement.by_image(model, measure).mean(0)

    def cell(model: str, measure: str, image: str) -> float:
        agreement.runs(model)  # the cell rests on these, also when their mean is remembered
        return float(means(model, measure)[rows[image]])

    columns = [
        Column(
            f"{model}_{measure}",
            model if measure == "iou" and agreement.is_fitted(model) else None,
            partial(cell, model, measure),
            "percent",
        )
        for model in models
        for measure in MEASURES
    ]
    note = "IoU in percent, as a mean over the seeds. The CSV adds the other measures and models."
    return Table("image", dict.fromkeys(sorted(rows)), columns, [f"{note} {AS_WRITTEN}"])
