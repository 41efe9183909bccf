"""Taking out of an image what is not its objects: hot pixels and uneven lighting."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.data.masks import Mask
from echolevel.data.reader import Grey
from echolevel.segmentation.order import median_3x3, quantiles
from echolevel.segmentation.threshold import object_is_bright, otsu, sample, without_extremes

FIT_SIDE = 128  # the lighting is fitted on a grid of about this many pixels a side
FIT_ROUNDS = 4
MARGIN = 20  # the outermost twentieth of an image is taken to show the ground
CLEAN = 0.9  # an image whose threshold explains this much of its variance is evenly lit
POWERS = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]  # of y and x, a plane's first
_NEIGHBOURS = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]).T[..., None]


def without_hot_pixels(image: Grey) -> Grey:
    """Replace each lone pixel that lies far outside the image's range by its neighbours' median."""
    low, high = quantiles(sample(image), [0.01, 0.99])
    gap = (high - low) / 2
    rows, columns = np.nonzero((image < low - gap) | (image > high + gap))
    if gap == 0 or not len(rows):
        return image
    around = np.pad(image, 1, mode="reflect")[
        rows + 1 + _NEIGHBOURS[0], columns + 1 + _NEIGHBOURS[1]
    ]
    values, usual = image[rows, columns], np.median(around, axis=0)
    # Lone: no neighbour comes a quarter of the way from the usual value to this one.
    lone = np.abs(around - values).min(0) > np.maximum(0.75 * np.abs(values - usual), gap)
    mended = image.copy()
    mended[rows[lone], columns[lone]] = usual[lone]
    return mended


def evenly_lit(image: Grey, side: str) -> Grey:
    """Subtract a quadratic surface fitted to the ground, unless two levels then fit it worse."""
    if min(image.shape) < MARGIN:
        return image
    rows, columns = (np.linspace(0, n - 1, min(n, FIT_SIDE), dtype=int) for n in image.shape)
    y, x = (np.vander(np.linspace(-1, 1, n), 3, increasing=True) for n in image.shape)
    terms = np.array([np.outer(y[rows, i], x[columns, j]).ravel() for i, j in POWERS])
    weights = _lighting(without_extremes(image[np.ix_(rows, columns)]), terms, side)
    if not weights.any():
        return image
    by_power = np.zeros((3, 3))
    by_power[tuple(zip(*POWERS, strict=True))] = weights
    return image - (y @ by_power).astype(np.float32) @ x.T.astype(np.float32)


def _lighting(image: Grey, terms: NDArray[Any], side: str) -> NDArray[Any]:
    """A weight for each row of ``terms``: the best of some fits that alternate with a cut."""
    everywhere = np.ones(image.shape, bool)
    margin, width = everywhere.copy(), min(image.shape) // MARGIN
    margin[width:-width, width:-width] = False

    def fit(rows: NDArray[Any], where: Mask) -> NDArray[Any]:
        known = rows * where.ravel()
        return np.linalg.lstsq(known @ rows.T, known @ image.ravel(), rcond=None)[0]

    def less(weights: NDArray[Any]) -> Grey:
        return image - (weights @ terms).astype(np.float32).reshape(image.shape)

    def objects(weights: NDArray[Any]) -> Mask:
        rest = less(weights)
        bright = rest > otsu(rest)[0]
        return bright if object_is_bright(bright, side) else ~bright

    def to_ground_and_margin(weights: NDArray[Any]) -> NDArray[Any]:
        for _ in range(FIT_ROUNDS):
            weights = fit(terms, margin | ~objects(weights))
        return weights

    def to_both_levels(weights: NDArray[Any]) -> NDArray[Any]:
        for _ in range(FIT_ROUNDS):
            weights = fit(np.vstack([terms, objects(weights).ravel()]), everywhere)[:-1]
        return weights

    def judged(weights: NDArray[Any]) -> tuple[float, float]:
        """The variance left within the object and within the ground, and Otsu's separation."""
        rest = median_3x3(less(weights))  # grain is the same in every fit
        separation = otsu(rest)[1]
        return rest.var() * (1 - separation), separation

    flat = np.zeros(len(POWERS))
    if judged(flat)[1] > CLEAN:
        return flat
    # The margin is the safest guide, as a large object misleads a fit to the whole image. But it
    # cannot show a bright centre, and an object may cross it. Each other fit has a handicap.
    handicapped = [
        (to_ground_and_margin(np.pad(fit(terms[:3], margin), (0, 3))), 1),
        (flat, 1.1),
        (to_ground_and_margin(fit(terms, everywhere)), 1.4),
        (to_both_levels(flat), 1.4),
    ]
    return min(handicapped, key=lambda pair: judged(pair[0])[0] * pair[1])[0]
