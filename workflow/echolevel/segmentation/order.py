"""Medians and quantiles. NumPy's, and SciPy's ``median_filter``, would be most of the work on a
photograph. So would a whole sort, which is quick on some CPUs and slow on others.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.compiled import compiled

Array = NDArray[Any]
BINS = 4096


@compiled
def _near_ranks(values: Array, low: float, span: float, ranks: Array) -> tuple[Array, Array]:
    """The indices of the values in the histogram bins that hold the ranks, and the ranks there."""
    bins = np.empty(len(values), np.uint16)
    for index, value in enumerate(values):
        bins[index] = np.uint16((value - low) / span * (BINS - 1)) % BINS
    counts = np.zeros(BINS, np.int64)
    for each in bins:
        counts[each] += 1
    holding = np.searchsorted(np.cumsum(counts), ranks, side="right")
    wanted = np.zeros(BINS, np.bool_)
    wanted[holding] = True
    found, count = np.empty(counts[wanted].sum(), np.int64), 0
    for index, each in enumerate(bins):
        if wanted[each]:
            found[count] = index
            count += 1
    return found, ranks - np.cumsum(counts * ~wanted)[holding]


def ranked(values: Array, ranks: Array) -> Array:
    """As ``np.sort(values, axis=None)[ranks]``, for finite values."""
    single = values.astype(np.float32).ravel()
    low, high = float(single.min()), float(single.max())
    found, places = _near_ranks(single, low, high - low or 1.0, ranks)
    return np.sort(values.ravel()[found])[places]


def quantiles(values: Array, shares: Sequence[float]) -> Array:
    """As ``np.quantile`` of all the values."""
    places = np.multiply(shares, values.size - 1)
    low, high = ranked(values, np.r_[np.floor(places), np.ceil(places)].astype(int)).reshape(2, -1)
    return low + (high - low) * (places % 1).astype(values.dtype)


def median(values: Array) -> float:
    return float(quantiles(values, [0.5])[0])


def _sorted(a: Array, b: Array, c: Array) -> tuple[Array, Array, Array]:
    low, high = np.minimum(a, b), np.maximum(a, b)
    return np.minimum(low, c), np.maximum(low, np.minimum(high, c)), np.maximum(high, c)


def median_3x3(image: Array) -> Array:
    """With the edge repeated. A column of three is sorted once for its three windows."""
    padded = np.pad(image, 1, mode="edge")
    low, middle, high = (
        (rank[:, :-2], rank[:, 1:-1], rank[:, 2:])
        for rank in _sorted(padded[:-2], padded[1:-1], padded[2:])
    )
    return _sorted(_sorted(*low)[2], _sorted(*middle)[1], _sorted(*high)[0])[1]
