"""Medians and quantiles, in the forms that NumPy runs fastest.

Its sort and its elementwise minimum are vectorised. Its ``median`` and ``quantile``, and SciPy's
``median_filter``, are not, and would be half of the work on a photograph.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def quantiles(values: Array, shares: Sequence[float]) -> Array:
    """As ``np.quantile`` of all the values."""
    ordered, places = np.sort(values, axis=None), np.multiply(shares, values.size - 1)
    low, high = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    return low + (high - low) * (places % 1).astype(ordered.dtype)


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
