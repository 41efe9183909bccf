"""Random training crops: turned, zoomed and recoloured, so that a few images go a long way."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.fitting.view import FRAME, Scene, resampled, working_shape

FIELD_CROP = 64
ANCHORS, ANCHORED = 64, 0.25  # this share of a field's crops holds an object, however rare they are
HELD = 2**24  # working pixels of all the images together; of larger fields, a window is kept


class Batch(NamedTuple):
    colour: Tensor  # (batch, 3, side, side)
    target: Tensor  # (batch, 1, side, side): the share of each pixel that is object
    weight: Tensor  # likewise: 0 where it is void


def _object_pixels(target: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """(count, 2) rows and columns. Without an object, they lie anywhere."""
    chosen = random.choice(np.flatnonzero(target >= target.max() / 2), count)
    return np.stack(np.unravel_index(chosen, target.shape), 1)


def _window(target: np.ndarray, side: int, random: np.random.Generator) -> tuple[slice, slice]:
    (centre,) = _object_pixels(target, 1, random)
    top, left = np.clip(centre - side // 2, 0, np.subtract(target.shape, side).clip(0))
    return slice(top, top + side), slice(left, left + side)


class Crops:
    def __init__(self, examples: Sequence[Example], view: View, seed: int) -> None:
        self.view, self.side = view, FRAME if view.whole_frame else FIELD_CROP
        self.random = torch.Generator().manual_seed(seed)
        held, random = (
            max(2 * FRAME, math.isqrt(HELD // len(examples))),
            np.random.default_rng(seed),
        )
        #: For each example, (1, 5, height, width): the three parts of a batch.
        self.planes: list[Tensor] = []
        #: For each example, (ANCHORS, 2): x and y of some of its object's pixels, from -1 to 1.
        self.anchors: list[Tensor] = []
        for example in examples:
            shape = working_shape(view, example.pixels.shape)
            target, weight = resampled(example.mask, shape), resampled(~example.void, shape)
            window = _window(target, held, random)
            labels = np.stack([target[window], weight[window]])
            colour = Scene.of(example.pixels, shape).colour(*window)
            self.planes.append(torch.from_numpy(np.concatenate([colour, labels]))[None])
            places = (_object_pixels(labels[0], ANCHORS, random) + 0.5) / labels[0].shape
            self.anchors.append(torch.from_numpy(2 * places - 1).flip(1).float())

    def _uniform(self, *shape: int) -> Tensor:
        """From -1 to 1."""
        return torch.rand(shape, generator=self.random) * 2 - 1

    def batch(self, count: int, side: int | None = None) -> Batch:
        planes = self._moved(count, side or self.side)
        colour, target, weight = planes[:, :3], planes[:, 3:4], planes[:, 4:]
        if self.view.whole_frame:  # the object and its ground vary on their own
            colour = colour.lerp(self._recoloured(colour, 0.4), target * self._some(count, 0.5))
        else:  # an image without any object has its noise stretched to the full range
            empty = (target.amax((2, 3), True) == 0) * self._some(count, 0.3)
            spread, mean = torch.std_mean(colour, (1, 2, 3), keepdim=True)
            colour = colour.lerp((colour - mean) * 0.7 / (spread + 1e-3), empty)
        colour = self._recoloured(colour, 0.5).contiguous(memory_format=torch.channels_last)
        return Batch(colour, (target / weight.clamp(min=1e-3)).clamp(0, 1), weight)

    def _some(self, count: int, share: float) -> Tensor:
        return (self._uniform(count, 1, 1, 1) < 2 * share - 1).float()

    def _moved(self, count: int, side: int) -> Tensor:
        # A scene has an up and a down. A field has none.
        angle = self._uniform(count) * math.radians(15 if self.view.whole_frame else 180)
        zoom = (0.3 * self._uniform(count, 1) + 0.12 * self._uniform(count, 2)).exp()
        if self.view.mirror:
            zoom[:, 0] *= self._uniform(count).sign()
        turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
        affine = functional.pad(turn * zoom[:, None], (0, 1))
        grids = functional.affine_grid(affine, [count, 1, side, side], align_corners=False)
        chosen, anchors = (
            torch.randint(limit, (count,), generator=self.random).tolist()
            for limit in (len(self.planes), round(ANCHORS / ANCHORED))
        )
        shifts, crops = self._uniform(count, 2), []
        for index, anchor, grid, shift in zip(chosen, anchors, grids, shifts, strict=True):
            planes = self.planes[index]
            share = side / torch.tensor([planes.shape[3], planes.shape[2]])
            if anchor < ANCHORS and not self.view.whole_frame:
                centre = self.anchors[index][anchor] + shift * share / 2
            else:
                centre = shift * (1 - share).clamp(min=0.2)
            where = grid[None] * share + centre
            crops.append(functional.grid_sample(planes, where, "bilinear", "reflection", False))
        return torch.cat(crops)

    def _recoloured(self, colour: Tensor, strength: float) -> Tensor:
        saturation, hue, contrast, brightness = strength * self._uniform(4, len(colour), 1, 1, 1)
        grey = colour.mean(1, keepdim=True)
        tint = (colour - grey) * saturation.exp()
        tint = tint * hue.cos() + (tint.roll(1, 1) - tint.roll(2, 1)) * (hue.sin() / math.sqrt(3))
        cast = 0.3 * strength * self._uniform(len(colour), 3, 1, 1)
        return (grey + tint) * contrast.exp() + (brightness + cast)
