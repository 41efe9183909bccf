"""Comparing a segmenter's masks with people's, at the size of people's masks."""

from collections.abc import Sequence

import numpy as np

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.data.masks import Mask
from echolevel.data.reader import resized_mask
from echolevel.evaluation.metrics import Array, frame_score
from echolevel.fitting.saved import Predictor
from echolevel.fitting.view import resampled


def confusion(written: Mask, example: Example) -> Array:
    """TP, FP, FN and TN of a mask at its image's size. Void pixels are left out."""
    found, known = resized_mask(written, example.mask.shape), ~example.void
    pairs = ((a, b) for a in (found, ~found) for b in (example.mask, ~example.mask))
    return np.array([np.count_nonzero(a & b & known) for a, b in pairs])


def mean_iou(predict: Predictor, examples: Sequence[Example]) -> float:
    counts = [confusion(predict(e.pixels, None, False)[-1], e) for e in examples]
    return float(frame_score(np.array(counts), "iou").mean())


def excerpt(example: Example, view: View, side: int, shrunk: bool = False) -> Example:
    """A version that is quick to segment: a whole frame of at most ``side``, or a field's centre.

    The centre has ``side`` working pixels. With ``shrunk``, it is brought to that size too.
    """
    name, pixels, mask, void = example
    if not view.whole_frame:
        shares = [min(1, side * view.shrink / extent) for extent in pixels.shape[:2]]
        pixels, mask, void = (_centre(array, shares) for array in (pixels, mask, void))
    if (view.whole_frame or shrunk) and (factor := side / max(pixels.shape[:2])) < 1:
        shape = tuple(max(1, round(extent * factor)) for extent in pixels.shape[:2])
        planes = [resampled(plane, shape) for plane in np.moveaxis(np.atleast_3d(pixels), 2, 0)]
        pixels = np.dstack(planes) if pixels.ndim == 3 else planes[0]
        if shrunk or mask.size > planes[0].size:
            mask, void = resized_mask(mask, shape), resized_mask(void, shape)
    return Example(name, pixels, mask, void)


def _centre(array: Array, shares: list[float]) -> Array:
    top, left = (
        int(extent * (1 - share) / 2) for extent, share in zip(array.shape, shares, strict=False)
    )
    return array[top : len(array) - top, left : array.shape[1] - left]
