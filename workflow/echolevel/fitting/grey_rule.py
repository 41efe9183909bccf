"""Fitting a segmenter of grey images: the channel that it reads, and the side of the object."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.data.masks import Mask
from echolevel.data.reader import Grey, grey, stretch
from echolevel.fitting.budget import Budget
from echolevel.fitting.saved import Predictor, Weights
from echolevel.fitting.scoring import excerpt, mean_iou
from echolevel.segmentation.segmenter import SIDES

#: From an image, the object's side and the user's ``size``, to the mask.
Rule = Callable[[Grey, str, int | None], Mask]

#: Grey, red, green, blue, and how much redder and bluer than green a pixel is.
MIXES = [None, (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, -1, 0), (0, -1, 1)]
SIDE, EXAMPLES_PER_SECOND, MOST_EXAMPLES = 128, 8, 40


def load(rule: Rule, weights: Weights) -> Predictor:
    mix, side = MIXES[weights["mix"].item()], SIDES[weights["side"].item()]

    def predict(pixels: NDArray[Any], size: int | None, every_step: bool) -> list[Mask]:
        plain = mix is None or pixels.ndim == 2 or (pixels == pixels[..., :1]).all()
        mixed = grey(pixels) if plain else pixels @ np.array(mix, np.float32)
        return [rule(stretch(mixed), side, size)]

    return predict


def fit(rule: Rule, examples: Sequence[Example], view: View, budget: Budget) -> Weights:
    """The best pair on the examples. Without any example, it is the command's default."""
    count = int(np.clip(EXAMPLES_PER_SECOND * budget.seconds, 5, MOST_EXAMPLES))
    small = [excerpt(example, view, SIDE, shrunk=True) for example in examples[:count]]
    mixes = MIXES if any(example.pixels.ndim == 3 for example in small) else MIXES[:1]
    pairs = product(range(len(mixes)), range(len(SIDES)))
    choices = [{"mix": np.array([mix]), "side": np.array([side])} for mix, side in pairs]
    return max(choices, key=lambda choice: mean_iou(load(rule, choice), small) if small else 0)
