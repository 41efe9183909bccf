"""``echolevel.segment``: what the segment command does for a file, for an array."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from echolevel.data.raster import Raster, Unsuitable
from echolevel.data.reader import as_seen
from echolevel.errors import UserError
from echolevel.fitting.segmenter import open_segmenter
from echolevel.segmentation.objects import numbered_objects
from echolevel.segmentation.segmenter import cores


class UnsettledWarning(RuntimeWarning):
    """The mask was still changing, or had found nothing, when the steps ran out."""


def segment(
    image: ArrayLike,
    *,
    mu: float | None = None,
    start: str | ArrayLike | None = None,
    side: str = "auto",
    channel: int | str | None = None,
    labels: bool = False,
    planes: bool = False,
    steps: int | None = None,
    size: int | None = None,
    thesis: bool = False,
    model: str | os.PathLike[str] | None = None,
    code: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """Return the bool (height, width) mask of a grey, RGB or RGBA image: True on the object.

    ``mu`` weighs the outline's length; by default it grows with the ground's variance.
    ``start`` is threshold, checkerboard, sine, disk, lattice, a mask or a level set.
    ``side`` is bright, dark or auto, for which the ground is what holds most of the frame.
    ``channel`` is red, green, blue or a number from 1, along the last axis.
    ``labels`` numbers the objects from 1. ``planes`` takes the first axis for a stack's planes.
    ``steps`` is the most to take. ``size`` shrinks the longer side for the evolution.
    ``thesis`` runs the thesis's evolution instead: 100 steps from a checkerboard.
    ``model`` is a model's folder or a shipped one's name, and ``code`` your own model's file.

    A mask that has not settled comes with an ``UnsettledWarning``.
    """
    threads = threads or cores()
    folder, file = (Path(path) if path else None for path in (model, code))
    options = dict(mu=mu, side=side, steps=steps, size=size, thesis=thesis)
    segmenter = open_segmenter(folder, file, start, threads, **options)
    pixels, masks = np.asarray(image), []
    if pixels.dtype.kind not in "biuf":
        raise UserError("image must be an array of numbers; echolevel.read_image reads a file")
    if pixels.ndim - planes not in (2, 3) or not pixels.size:
        first = "planes, " * planes
        raise UserError(f"image must have the shape ({first}height, width), not {pixels.shape}")
    for plane in pixels if planes else [pixels]:
        result = segmenter(
            _as_seen(plane, segmenter.channel if channel is None else channel), start, threads
        )
        if not result.settled:
            message = "the mask has not settled; allow more steps, or choose another start"
            warnings.warn(message, UnsettledWarning, stacklevel=2)
        masks.append(numbered_objects(result.mask) if labels else result.mask)
    return np.array(masks) if planes else masks[0]


def _as_seen(plane: NDArray[Any], channel: int | str | None) -> NDArray[Any]:
    values = np.atleast_3d(plane)
    count = values.shape[2]
    if channel is None and count not in (1, 3, 4):
        raise UserError(
            f"an image of the shape {plane.shape} is neither grey nor colour; "
            "pass planes=True for a stack, or choose a channel"
        )
    raster = Raster(values, {1: 1, 3: 3, 4: 3}.get(count, 0))
    if count == 4 and channel is None and (opaque := float(values[..., 3].max())) > 0:
        raster = raster._replace(white=opaque, alpha=values[..., 3].astype(np.float32) / opaque)
    try:
        return as_seen(raster, channel)
    except Unsuitable as error:
        raise UserError(f"image: {error}") from None
