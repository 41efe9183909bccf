"""Reading the scores against people's masks, for their tables and figures."""

import numpy as np

from echolevel.config.fitting import PEERS, PLAIN
from echolevel.evaluation.metrics import Array, boundary_f1, frame_score
from echolevel.report.evidence import Evidence
from echolevel.report.statistics import Estimate, Measure

MEASURES = {"iou": "IoU", "dice": "Dice", "boundary_f1": "Boundary F1"}
AS_WRITTEN = (
    "Each mask is the one that echolevel segment writes, with white as the object, and is compared "
    "at the size of people's mask. Void pixels count for neither side. Only test images with a "
    "mask are scored."
)
NONE_SCORED = "No fitted segmenter was scored: too few training or test images have a mask."


class Agreement:
    """Inputs are named ``kind/dataset/model/labelled/seed``, or without ``labelled`` or both."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.amounts = evidence, list(map(str, evidence.settings.labelled))

    def is_fitted(self, model: str) -> bool:
        return self.evidence.models[model] in ("ours", "peer", "chosen")

    def key(self, model: str, labelled: str | None = None) -> list[str]:
        """The end of a model's inputs' names. By default, it has the last amount of images."""
        amount = [labelled or self.amounts[-1]] * self.is_fitted(model)
        return [self.evidence.dataset, model, *amount]

    def runs(self, model: str, labelled: str | None = None) -> list[dict[str, Array]]:
        """One for each seed that could be fitted and scored."""
        found = self.evidence.arrays("agreement", *self.key(model, labelled))
        return [run for run in found if len(run["images"])]

    def by_image(self, model: str, measure: str, labelled: str | None = None) -> Array:
        """(seeds, images)"""
        runs = self.runs(model, labelled)
        if measure == "boundary_f1":
            return np.array([boundary_f1(run["boundary"]) for run in runs])
        return np.array([frame_score(run["counts"], measure.replace("dice", "f1")) for run in runs])

    def estimate(self, model: str, measure: str, labelled: str | None = None) -> Estimate | None:
        scores = self.by_image(model, measure, labelled)
        return Measure.mean_of(scores, model == PLAIN).estimate() if scores.size else None

    def gain(self, model: str, labelled: str | None = None) -> Estimate | None:
        """Its IoU less its peer's, paired over the images, and over seeds, which fix the sample."""
        if PEERS.get(model) not in self.evidence.models:
            return None
        ours, peer = (self.by_image(name, "iou", labelled) for name in (model, PEERS[model]))
        return Measure.mean_of(ours - peer).estimate() if ours.size else None

    def labelled(self, model: str, labelled: str | None = None) -> int | None:
        runs = self.runs(model, labelled)
        return int(runs[0]["labelled"]) if runs and self.is_fitted(model) else None
