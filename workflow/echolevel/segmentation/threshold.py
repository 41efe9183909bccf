"""Finding the grey level between the object and its ground, and which side the object is on."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.data.masks import Mask
from echolevel.data.reader import Grey
from echolevel.segmentation.order import median, ranked

SAMPLE = 2**18  # pixels that a statistic of a large image is taken from
EXTREME = 2e-4  # the share of pixels at each end that may not set the range
BINS = 1024
TWO_PEAKS = 0.7  # Otsu's separation is 2 / pi for one normal peak, and 1 for two sharp ones
TAIL = 6  # standard deviations that noise does not reach
MAD = 1.4826  # a normal distribution's standard deviation over its median absolute deviation


def sample(image: NDArray[Any]) -> NDArray[Any]:
    """All the pixels, or a fixed random choice of them: a grid could miss a regular pattern."""
    if image.size <= SAMPLE:
        return image.ravel()
    return image.ravel()[np.random.default_rng(0).integers(image.size, size=SAMPLE)]


def without_extremes(values: NDArray[Any]) -> NDArray[Any]:
    cut = round(EXTREME * (values.size - 1))
    return values.clip(*ranked(values, np.array([cut, values.size - 1 - cut])))


def otsu(values: NDArray[Any]) -> tuple[float, float]:
    """Otsu's threshold, and its separation: the share of the variance that it explains."""
    low, span = float(values.min()), float(np.ptp(values))
    if span == 0:
        return low, 0
    counts = np.bincount(
        ((values.ravel() - low) / span * (BINS - 1)).astype(np.intp), minlength=BINS
    )
    shares = counts / values.size
    centred = np.arange(BINS) - shares @ np.arange(BINS)
    below, moment = np.cumsum(shares)[:-1], np.cumsum(shares * centred)[:-1]
    between = moment**2 / np.maximum(below * (1 - below), 1e-12)
    best = np.flatnonzero(between == between.max()).mean()  # the middle of an empty stretch
    return float(low + (best + 0.5) * span / (BINS - 1)), between.max() / (shares @ centred**2)


def object_is_bright(bright: Mask, side: str) -> bool:
    """Unless ``side`` says, the ground is the side that holds most of the image's frame."""
    if side != "auto":
        return side == "bright"
    return bool(np.r_[bright[0], bright[-1], bright[:, 0], bright[:, -1]].mean() <= 0.5)


def centre_and_spread(values: NDArray[Any]) -> tuple[float, float]:
    """The median, and a standard deviation that outliers do not change."""
    centre = median(values := sample(values))
    return centre, MAD * median(np.abs(values - centre))


def first_threshold(image: Grey, side: str) -> tuple[float, float]:
    """Otsu's threshold, unless it would only split the ground, and the contrast across it."""
    values = without_extremes(sample(image))
    threshold, separation = otsu(values)
    centre, spread = centre_and_spread(values)
    outlying = np.mean(np.abs(values - centre) > 3 * spread)
    if separation < TWO_PEAKS and abs(threshold - centre) <= 1.5 * spread and outlying < 0.02:
        # Objects too small to make a peak of their own still make a tail.
        reach = TAIL * spread
        tails = {"bright": image[image > centre + reach], "dark": image[image < centre - reach]}
        if len(tail := tails.get(side, max(tails.values(), key=len))):
            level = median(tail)
            away = max(abs(level - centre) / 2, (TAIL - 1) * spread)
            return centre + math.copysign(away, level - centre), abs(level - centre)
    if separation == 0:
        return threshold, 0
    return threshold, float(values[values > threshold].mean() - values[values <= threshold].mean())
