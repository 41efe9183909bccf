"""Numbering a mask's objects, and measuring them."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from echolevel.data.masks import Mask


def numbered_objects(mask: Mask) -> NDArray[np.int32]:
    """1, 2, 3... from the top, and 0 on the ground. Pixels that touch at a corner are joined."""
    return ndimage.label(mask, np.ones((3, 3)))[0]


def areas_and_centres(numbers: NDArray[np.int32]) -> list[tuple[int, float, float]]:
    """Each object's pixels, and the x and y of its centre."""
    rows, columns = np.nonzero(numbers)
    index = numbers[rows, columns] - 1
    areas = np.bincount(index)
    x, y = ((np.bincount(index, along) / areas).round(2).tolist() for along in (columns, rows))
    return list(zip(areas.tolist(), x, y, strict=True))
