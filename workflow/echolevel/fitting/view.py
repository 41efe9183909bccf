"""Choosing the scale at which a segmenter works, and bringing images to it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.data.masks import Mask
from echolevel.segmentation.threshold import SAMPLE

Floats = NDArray[np.float32]
Shape = tuple[int, ...]

FRAME = 96  # the side of the square that a whole frame is brought to
LARGE = 0.3  # an object that spans this share of the frame makes a scene
#: The IoU that masks must keep when they are shrunk and enlarged again.
KEPT_IN_FRAME, KEPT_IN_FIELD = 0.93, 0.99
EXAMINED = 12  # masks


def resampled(values: NDArray[Any], shape: Shape) -> Floats:
    """One plane, resized bilinearly, with anti-aliasing when it shrinks."""
    plane = np.ascontiguousarray(values, np.float32)
    if plane.shape == shape[:2]:
        return plane
    return np.asarray(
        Image.fromarray(plane).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )


def working_shape(view: View, shape: Shape, size: int | None = None) -> Shape:
    """``size`` is a longer side that the user has asked for instead."""
    if view.whole_frame and not size:
        return FRAME, FRAME
    shrink = max(shape[:2]) / size if size else view.shrink
    return tuple(max(1, round(extent / shrink)) for extent in shape[:2])


class Scene(NamedTuple):
    """An image at its working size, and the exposure that is taken out of it."""

    pixels: NDArray[Any]  # (height, width, 1 or 3)
    mean: float
    gain: float

    @classmethod
    def of(cls, pixels: NDArray[Any], shape: Shape) -> "Scene":
        pixels = np.atleast_3d(pixels)
        if pixels.shape[:2] != shape:
            pixels = np.dstack([resampled(plane, shape) for plane in np.moveaxis(pixels, 2, 0)])
        every = 1 + int((shape[0] * shape[1] / SAMPLE) ** 0.5)
        values = np.broadcast_to(some := pixels[::every, ::every], (*some.shape[:2], 3))
        # The range, unlike the deviation, hardly depends on how many objects there are.
        low, high = np.quantile(values := values.astype(np.float64), [0.01, 0.999])
        span = high - low or np.ptp(values)
        return cls(pixels, float(values.mean()), 4 / span if span > 1e-6 * abs(high) else 0)

    def colour(self, rows: slice = slice(None), columns: slice = slice(None)) -> Floats:
        """(3, height, width), around 0."""
        part = ((self.pixels[rows, columns] - self.mean) * self.gain).clip(-8, 8)
        return np.broadcast_to(part, (*part.shape[:2], 3)).transpose(2, 0, 1).astype(np.float32)


def _kept(example: Example, shape: Shape) -> float:
    again = resampled(resampled(example.mask, shape), example.mask.shape) > 0.5
    return (again & example.mask).sum() / ((again | example.mask) & ~example.void).sum()


def _span(mask: Mask) -> float:
    """The share of the frame's side that the largest object's box takes."""
    boxes = ndimage.find_objects(ndimage.label(mask)[0])
    return (max(mask[box].size for box in boxes) / mask.size) ** 0.5


def choose_view(examples: Sequence[Example]) -> View:
    """The coarsest view that keeps the masks' detail."""
    shown = [example for example in examples if example.mask.any()][:EXAMINED]
    if not shown:
        return View()

    def kept(view: View) -> float:
        return float(np.mean([_kept(e, working_shape(view, e.pixels.shape)) for e in shown]))

    large = np.median([_span(example.mask) for example in shown]) >= LARGE
    if large and kept(View(whole_frame=True)) >= KEPT_IN_FRAME:
        # An object that keeps to one side, such as the left lung, must not be mirrored.
        usual = np.mean([resampled(example.mask, (FRAME, FRAME)) for example in shown], 0)
        shared = np.minimum(usual, usual[:, ::-1]).sum() / usual.sum()
        return View(whole_frame=True, mirror=bool(shared > 0.4))
    shrink, shortest = 1, np.median([min(example.pixels.shape[:2]) for example in shown])
    while shortest / shrink >= 2 * FRAME and kept(View(shrink=2 * shrink)) >= KEPT_IN_FIELD:
        shrink *= 2
    return View(shrink=shrink)
