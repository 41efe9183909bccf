"""Everything that is kept of one predictor's pass over the test split."""

import time

import numpy as np
import torch
from torch import Tensor

from echolevel.config.training import Target
from echolevel.data.batches import Sequences
from echolevel.evaluation.ahead import Ahead
from echolevel.evaluation.boundary import boundary_counts
from echolevel.evaluation.inference import (
    WINDOW,
    batches,
    closed_loop,
    confusion,
    next_step_counts,
    windows,
)
from echolevel.evaluation.metrics import THRESHOLDS, Array
from echolevel.models.base import Batch, Model
from echolevel.progress import Progress

EXAMPLES = 4  # the split is stored in seeded random order, so its first images are a fair pick


def by_threshold(logits: Tensor, truth: Tensor) -> Tensor:
    """(images, thresholds, 4) counts over all of an image's frames, from one histogram."""
    bins = len(THRESHOLDS) + 1
    place = logits.sigmoid().nan_to_num_(0).mul_(bins).ceil_().clamp_(min=1).add_(truth, alpha=bins)
    histograms = [
        torch.bincount(row, minlength=2 * bins + 1)[1:] for row in place.byte().flatten(1)
    ]
    below = torch.stack(histograms).unflatten(1, (2, bins)).cumsum(-1)
    (tn, fn), (fp, tp) = below.unbind(1), (below[..., -1:] - below).unbind(1)
    return torch.stack([tp, fp, fn, tn], -1)[:, :-1]


def _stored(value: Tensor) -> Array:
    """Counts as they are, and masks bit-packed."""
    array = value.cpu().numpy()
    return np.packbits(array, axis=-1) if value.dtype == torch.bool else array


def _count_next_step(
    model: Model, batch: Batch, start: Tensor, last_only: bool, decoding: str | None
) -> dict[str, Tensor]:
    """``start`` is M_0, as (batch, 1, height, width). Looking ahead needs a ``decoding``."""
    steps, sweeps = [], []
    ahead = Ahead(model, batch.image, decoding) if decoding else None
    for before, logits, truth in windows(model, batch, last_only, [ahead.branch] if ahead else []):
        predicted = (called := logits > 0).float()
        moved, left = (predicted - start).abs_(), (truth - start).abs_()
        steps.append(
            {
                "next_step": confusion(predicted, truth),
                "changed": (truth - before).abs_().sum((2, 3)).int(),
                "like_start": start[0].numel() - moved.sum((2, 3)).int(),
                "left_start": left.sum((2, 3)).int(),
                "kept_start": (left - left * moved).sum((2, 3)).int(),
                "example_next_step": called[:EXAMPLES],
            }
        )
        if not last_only:
            steps[-1]["boundary"] = boundary_counts(called, truth.bool())
        sweeps.append(by_threshold(logits, truth))
    counts = {name: torch.cat([window[name] for window in steps], 1) for name in steps[0]}
    if ahead:
        counts |= ahead.counts()
    truth = batch.masks[:EXAMPLES].bool()
    return counts | {"thresholds": torch.stack(sweeps).sum(0), "example_truth": truth}


class Counts:
    """One predictor's score file, filled in as the parts of a split are added in order.

    Without a ``decoding`` it makes no roll-out. ``ahead_decoding`` is the same unless it is given.
    """

    def __init__(
        self,
        model: Model,
        images: int,
        decoding: str | None,
        target: Target,
        ahead_decoding: str | None = None,
    ) -> None:
        self.model, self.images, self.decoding, self.target = model, images, decoding, target
        self.ahead_decoding = ahead_decoding or decoding
        self.arrays: dict[str, Array] = {}
        self.done = 0
        self.rollout_seconds = 0.0
        self.progress = Progress("test images", images)

    def add(self, whole: Sequences) -> None:
        self.arrays.setdefault("example_images", whole.images[:EXAMPLES, 0].cpu().numpy())
        part, first = whole.for_target(self.target), self.done
        for batch in batches(self.model, part):
            rows = slice(self.done - first, self.done - first + len(batch.image))
            step_zero = whole.frame_index.new_zeros(len(batch.image), 1)
            start = whole.batch(rows, steps=step_zero).masks
            counts = _count_next_step(self.model, batch, start, part.last_only, self.ahead_decoding)
            if self.decoding is not None:
                counts |= self._count_rollout(batch, self.decoding)
            for name, value in counts.items():
                self._store(name, _stored(value), self.done)
            self.done += len(batch.image)
            self.progress.update(self.done)
        self._store("swapped", next_step_counts(self.model, part.with_swapped_images())[0], first)

    def add_training_images(self, part: Sequences) -> None:
        counts = next_step_counts(self.model, part.for_target(self.target))[0]
        self.arrays["train"] = np.concatenate([self.arrays.get("train", counts[:0]), counts])

    def _count_rollout(self, batch: Batch, decoding: str) -> dict[str, Tensor]:
        started = time.perf_counter()
        rolled = closed_loop(self.model, batch, decoding)
        last = rolled[:, -1].cpu()  # which waits for a GPU
        self.rollout_seconds += time.perf_counter() - started
        pieces = (masks.split(WINDOW, 1) for masks in (rolled, batch.masks[:, 1:]))
        counts = torch.cat(list(map(confusion, *pieces)), 1)
        return {"last": last, "rollout": counts, "example_rollout": rolled[:EXAMPLES]}

    def _store(self, name: str, piece: Array, first: int) -> None:
        """Copy into one array: small arrays kept from each batch would fragment the heap."""
        if name not in self.arrays:
            rows = min(EXAMPLES, self.images) if name.startswith("example") else self.images
            self.arrays[name] = np.empty((rows, *piece.shape[1:]), piece.dtype)
        place = self.arrays[name][first : first + len(piece)]
        place[:] = piece[: len(place)]
