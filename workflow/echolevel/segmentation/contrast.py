"""Scaling an image so that Chan-Vese's two regions are its ground, at 0, and its object, at 1."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from echolevel.data.reader import Grey
from echolevel.segmentation.background import evenly_lit, without_hot_pixels
from echolevel.segmentation.order import median
from echolevel.segmentation.threshold import (
    SAMPLE,
    TAIL,
    centre_and_spread,
    first_threshold,
    object_is_bright,
    sample,
)

CLEAR = 4  # the contrast, in the noise's standard deviations, that needs no smoothing
#: Gaussian blurs to try on a noisy image, each with the factor by which it lowers the noise.
BLURS = {1: 3.5, 2: 7.1, 4: 14.2}
# The rest were chosen on the tuning halves of benchmarks/segment_accuracy.py.
SOFT = 2  # an edge that is wider than this, in pixels, is out of focus
OUTLINE = 0.47  # the share of an object's brightness at which a soft edge is cut
LOCAL = 0.6  # how far that brightness is the nearest peak's (1) and not the median object's (0)


class Scaled(NamedTuple):
    image: Grey  # from 0 to 1, and above 0.5 on the object. All 0 if the image is blank.
    unrest: float  # the ground's standard deviation on that scale


def scaled(image: Grey, side: str) -> Scaled:
    """``side`` is the object's: bright, dark or auto."""
    mended = without_hot_pixels(image)
    smooth, threshold = _denoised(evenly_lit(mended, side), side)
    if threshold is None and not np.array_equal(mended, image):  # lone pixels are all that it shows
        smooth, threshold = _denoised(evenly_lit(image, side), side)
    if threshold is None:
        return Scaled(np.zeros_like(image), 0)
    if not object_is_bright(smooth > threshold, side):
        smooth, threshold = -smooth, -threshold
    # Means follow the brightest objects and lose the dim ones. Medians do not.
    values = sample(smooth)
    for _ in range(3):
        ground, spread = centre_and_spread(_part(smooth, values, threshold, above=False))
        level = median(sample(_part(smooth, values, threshold, above=True)))
        # It is not lowered into the ground's noise, where a small object would be outnumbered.
        threshold = max((ground + level) / 2, min(threshold, ground + (TAIL - 1) * spread))
    contrast = 2 * (threshold - ground)
    return Scaled(_by_nearest_peak((smooth - ground) / contrast).clip(0, 1), spread / contrast)


def _part(image: Grey, values: Grey, threshold: float, above: bool) -> Grey:
    """One side's values: from the image's sample, unless that holds too few of them."""
    found = values[(values > threshold) == above]
    return found if len(found) > 1000 else image[(image > threshold) == above]


def _denoised(image: Grey, side: str) -> tuple[Grey, float | None]:
    """Blurred as little as sets its sides apart, and their threshold: None if it has only one."""
    smooth, (threshold, contrast) = image, first_threshold(image, side)
    noise = left = _noise(image)
    for sigma, factor in BLURS.items():
        if contrast >= CLEAR * left:
            break
        smooth, left = ndimage.gaussian_filter(image, sigma, truncate=3), noise / factor
        threshold, contrast = first_threshold(smooth, side)
    blank = contrast == 0 or (contrast < TAIL * left and _only_noise(image))
    return smooth, None if blank else threshold


def _noise(image: Grey) -> float:
    """The standard deviation of the grain, from differences that are 0 along straight edges."""
    if min(image.shape) < 8:
        return 0
    every = 1 + image.size // SAMPLE
    return centre_and_spread(np.diff(image[:-1:every] - image[1::every]))[1] / 2


def _only_noise(image: Grey) -> bool:
    """Whether blocks of 8x8 pixels differ no more than independent noise makes them."""
    height, width = (extent // 8 for extent in image.shape)
    if height * width < 16:
        return False
    blocks = image[: 8 * height, : 8 * width].reshape(height, 8, width, 8).mean((1, 3))
    return bool(blocks.var() < (1 + 5 * (2 / blocks.size) ** 0.5) * image.var() / 64)


def _by_nearest_peak(image: Grey) -> Grey:
    """Even out objects with soft edges: one threshold fattens the bright and shrinks the dim."""
    every = 1 + image.size // (4 * SAMPLE)
    lines = image[::every], image.T[::every]
    slopes = np.concatenate([np.abs(np.diff(part)[np.diff(part > 0.5)]) for part in lines])
    if not len(slopes) or (width := 1 / np.quantile(slopes, 0.75)) <= SOFT:
        return image
    window = int(2.5 * width) | 1
    peaks = ndimage.maximum_filter(ndimage.uniform_filter(image, 3), window)
    peaks = ndimage.uniform_filter(peaks, window).clip(0.6)  # the ground is not to be raised
    return image / (peaks**LOCAL * (2 * OUTLINE))
