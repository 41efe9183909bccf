"""Section 3.6.3's augmentation, applied before the solver."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from echolevel.data.reader import Grey, stretch


def to_bytes(image: Grey) -> NDArray[np.uint8]:
    """The pixels as they are stored and solved: 256 levels over the image's own range."""
    return np.rint(stretch(image) * 255).astype(np.uint8)


@cache
def _rotation(size: int, degrees: float) -> sparse.csr_array:
    """Bilinear rotation as a matrix on flat pixels, reflecting at the corners."""
    centre, angle = (size - 1) / 2, np.radians(degrees)
    y, x = np.indices((size, size)).reshape(2, -1) - centre
    source = np.stack(
        [y * np.cos(angle) + x * np.sin(angle), x * np.cos(angle) - y * np.sin(angle)]
    )
    source = np.round(source + centre, 9)
    matrix = sparse.csr_array((size**2, size**2), dtype=np.float32)
    for corner in np.ndindex(2, 2):
        cell = np.floor(source).astype(int) + np.array(corner)[:, None]
        weight = (1 - np.abs(source - cell)).prod(axis=0).astype(np.float32)
        row, column = np.minimum(cell % (2 * size), (-1 - cell) % (2 * size))
        entries = (weight, (np.arange(size**2), row * size + column))
        matrix += sparse.csr_array(entries, shape=matrix.shape)
    return matrix


def augment(
    image: NDArray[np.uint8],
    random: np.random.Generator,
    flip: float,
    angles: Sequence[float],
    noise_variance: float,
) -> NDArray[np.uint8]:
    """Flip each way with chance ``flip``, rotate by one of the ``angles``, and add noise."""
    pixels = image / np.float32(255)
    rows, columns = np.where(random.random(2) < flip, -1, 1)
    rotation = _rotation(len(image), angles[int(random.integers(len(angles)))])
    pixels = (rotation @ pixels[::rows, ::columns].ravel()).reshape(image.shape)
    pixels += noise_variance**0.5 * random.standard_normal(image.shape, np.float32)
    return to_bytes(pixels.clip(0, 1))
