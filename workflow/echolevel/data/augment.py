"""Section 3.6.3's augmentation: flips, a rotation and noise."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from echolevel.config.data import Augment
from echolevel.data.reader import Grey, stretch


def to_bytes(image: Grey) -> NDArray[np.uint8]:
    """Stretch an image to fill 0 to 255, and round it."""
    return np.rint(stretch(image) * 255).astype(np.uint8)


class Move(NamedTuple):
    """How a variant is made from its image. All zeros leave it unchanged."""

    flip_rows: int
    flip_columns: int
    #: 0 for no rotation, or a place in the list of angles, counted from 1.
    turn: int

    def degrees(self, angles: list[float]) -> float:
        return angles[self.turn - 1] if self.turn else 0

    def flipped(self, pixels: NDArray[Any]) -> NDArray[Any]:
        return pixels[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]


@cache
def _source_pixels(size: int, degrees: float) -> NDArray[np.intp]:
    """For each pixel of a rotated picture, the flat index of the nearest pixel before."""
    index = np.arange(size * size).reshape(size, size)
    return ndimage.rotate(index, degrees, reshape=False, order=0, mode="reflect")


def moved(pictures: NDArray[Any], move: Move, angles: list[float]) -> NDArray[Any]:
    """Flip and rotate (..., size, size) images or masks, by moving whole pixels."""
    size = pictures.shape[-1]
    index = move.flipped(_source_pixels(size, 0)).take(_source_pixels(size, move.degrees(angles)))
    return pictures.reshape(*pictures.shape[:-2], -1).take(index, axis=-1)


def augment(
    image: NDArray[np.uint8], random: np.random.Generator, settings: Augment
) -> tuple[NDArray[np.uint8], Move]:
    """Draw one variant of an image. The corners that a rotation uncovers are mirrored."""
    flip_rows, flip_columns = random.random(2) < settings.flip
    rotates = settings.rotate == 1 or random.random() < settings.rotate
    turn = 1 + int(random.integers(len(settings.angles))) if rotates else 0
    move = Move(int(flip_rows), int(flip_columns), turn)
    if settings.after_solver:
        pixels = moved(image, move, settings.angles) / np.float32(255)
    else:
        pixels, degrees = move.flipped(image) / np.float32(255), move.degrees(settings.angles)
        pixels = ndimage.rotate(pixels, degrees, reshape=False, order=1, mode="reflect")
    pixels += settings.noise_variance**0.5 * random.standard_normal(image.shape, np.float32)
    return to_bytes(pixels.clip(0, 1)), move
