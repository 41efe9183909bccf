"""Otsu's threshold, on the channel and side that suit the labelled images."""

from collections.abc import Sequence

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.data.masks import Mask
from echolevel.data.reader import Grey
from echolevel.fitting import grey_rule
from echolevel.fitting.budget import Budget
from echolevel.fitting.saved import Predictor, Weights
from echolevel.segmentation.threshold import object_is_bright, otsu, sample


def _thresholded(image: Grey, side: str, size: int | None) -> Mask:
    bright = image > otsu(sample(image))[0]
    return bright if object_is_bright(bright, side) or not bright.any() else ~bright


def fit(examples: Sequence[Example], view: View, budget: Budget, seed: int) -> Weights:
    return grey_rule.fit(_thresholded, examples, view, budget)


def load(weights: Weights, view: View) -> Predictor:
    return grey_rule.load(_thresholded, weights)
