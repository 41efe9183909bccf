"""A segmenter's counts against people's masks, and a few of its masks to show.

The scores hold ``images`` (names), ``counts`` (TP, FP, FN, TN), ``boundary`` (as in a score file)
and ``labelled``, the number of images that it was fitted on. They hold no pixel, so they can be
published where the masks cannot.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from echolevel.data.labelled import Example
from echolevel.data.reader import resized_mask, stretch
from echolevel.evaluation.boundary import boundary_counts
from echolevel.evaluation.metrics import Array
from echolevel.evaluation.scorefile import write_arrays
from echolevel.fitting.scoring import confusion
from echolevel.fitting.view import resampled
from echolevel.segmentation.settling import Segmentation
from echolevel.task import Task

SHOWN, SHOWN_SHAPE = 6, (160, 160)


def _boundary(written: Array, example: Example) -> Array:
    """Void pixels are taken for ground on both sides."""
    found = resized_mask(written, example.mask.shape) & ~example.void
    return boundary_counts(torch.tensor(found), torch.tensor(example.mask)).numpy()


def _thumbnail(pixels: NDArray[Any]) -> Array:
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    small = stretch(np.dstack([resampled(plane, SHOWN_SHAPE) for plane in planes]))
    return np.broadcast_to(np.rint(255 * small).astype(np.uint8), (*SHOWN_SHAPE, 3))


def write_scores(
    task: Task,
    segmenter: Callable[..., Segmentation] | None,
    examples: Iterable[Example],
    labelled: int = 0,
) -> None:
    """Without a segmenter, the files are written for no image."""
    scores: dict[str, list[Any]] = {"images": [], "counts": [], "boundary": []}
    shown: dict[str, list[Array]] = {"images": [], "human": [], "masks": []}
    for example in examples if segmenter else []:
        assert segmenter is not None
        written = segmenter(example.pixels, threads=task.threads).mask
        scores["images"].append(example.name)
        scores["counts"].append(confusion(written, example))
        scores["boundary"].append(_boundary(written, example))
        if len(shown["images"]) < SHOWN:
            shown["images"].append(_thumbnail(example.pixels))
            shown["human"].append(resized_mask(example.mask, SHOWN_SHAPE))
            shown["masks"].append(resized_mask(written, SHOWN_SHAPE))
    for name, lists in (("scores", scores | {"labelled": labelled}), ("shown", shown)):
        if name in task.outputs:
            write_arrays(task.outputs[name], {key: np.array(value) for key, value in lists.items()})
