"""Chan-Vese as ``segment`` runs it, on the channel and side that suit the labelled images."""

from collections.abc import Sequence

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.data.masks import Mask
from echolevel.data.reader import Grey
from echolevel.fitting import grey_rule
from echolevel.fitting.budget import Budget
from echolevel.fitting.saved import Predictor, Weights
from echolevel.segmentation.segmenter import Segmenter


def _solved(image: Grey, side: str, size: int | None) -> Mask:
    return Segmenter(side=side, size=size)(image).mask


def fit(examples: Sequence[Example], view: View, budget: Budget, seed: int) -> Weights:
    return grey_rule.fit(_solved, examples, view, budget)


def load(weights: Weights, view: View) -> Predictor:
    return grey_rule.load(_solved, weights)
