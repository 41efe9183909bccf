"""Running a model over an image of any size, a tile at a time."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from echolevel.config.fitting import View
from echolevel.data.masks import Mask
from echolevel.fitting.saved import Predictor
from echolevel.fitting.view import Floats, Scene, resampled, working_shape

#: From (batch, 3, height, width) to each step's level set, (batch, 1, height, width).
LevelSets = Callable[[Tensor], list[Tensor]]

TILE, MARGIN, MULTIPLE = 384, 48, 32


def _spans(extent: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one axis: what a tile is for, what it reads, and where the first lies in the second."""
    cuts = np.linspace(0, extent, math.ceil(extent / TILE) + 1).astype(int)
    for start, end in pairwise(cuts):
        first = max(0, start - MARGIN)
        yield slice(start, end), slice(first, end + MARGIN), slice(start - first, end - first)


@torch.no_grad()
def _of_tile(level_sets: LevelSets, colour: Floats, mirror: bool) -> Floats:
    """(steps, height, width) or a little more. With ``mirror``, the mean of both directions."""
    padding = [(0, 0), *((0, -extent % MULTIPLE) for extent in colour.shape[1:])]
    batch = torch.from_numpy(np.pad(colour, padding, "symmetric"))[None]
    batch = torch.cat([batch, batch.flip(3)]) if mirror else batch
    found = torch.cat(level_sets(batch.contiguous(memory_format=torch.channels_last)), 1)
    return ((found[0] + found[1].flip(2)) / 2 if mirror else found[0]).numpy()


def tiled(level_sets: LevelSets, view: View) -> Predictor:
    def predict(pixels: NDArray[Any], size: int | None, every_step: bool) -> list[Mask]:
        shape = working_shape(view, pixels.shape, size)
        scene = Scene.of(pixels, shape)
        steps: list[Floats] = []
        for rows, columns in product(*map(_spans, shape)):
            tile = _of_tile(level_sets, scene.colour(rows[1], columns[1]), view.mirror)
            tile = tile if every_step else tile[-1:]
            steps = steps or [np.empty(shape, np.float32) for _ in tile]
            for phi, part in zip(steps, tile, strict=True):
                phi[rows[0], columns[0]] = part[rows[2], columns[2]]
        # A level set enlarges to a smooth contour, where a mask would show its pixels.
        return [resampled(phi, pixels.shape) > 0 for phi in steps]

    return predict
