"""Everything that is kept of one predictor's pass over the test split."""

import time

import numpy as np
import torch
from torch import Tensor

from echolevel.data.batches import Sequences
from echolevel.evaluation.inference import WINDOW, batches, closed_loop, confusion, windows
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


def _count_next_step(model: Model, batch: Batch) -> dict[str, Tensor]:
    start, steps, sweeps = batch.masks[:, :1].float(), [], []
    for before, logits, truth in windows(model, batch):
        predicted = (logits > 0).float()
        steps.append(
            {
                "next_step": confusion(predicted, truth),
                "changed": (truth - before).abs_().sum((2, 3)).int(),
                "like_start": start[0].numel() - (predicted - start).abs_().sum((2, 3)).int(),
                "example_next_step": predicted[:EXAMPLES].bool(),
            }
        )
        sweeps.append(by_threshold(logits, truth))
    counts = {name: torch.cat([window[name] for window in steps], 1) for name in steps[0]}
    return counts | {"thresholds": torch.stack(sweeps).sum(0)}


def _count_batch(model: Model, batch: Batch, decoding: str) -> tuple[dict[str, Array], float]:
    counts = _count_next_step(model, batch)
    started = time.perf_counter()
    rolled = closed_loop(model, batch, decoding)
    counts["last"] = rolled[:, -1].cpu()  # which waits for a GPU
    seconds = time.perf_counter() - started
    pieces = (masks.split(WINDOW, 1) for masks in (rolled, batch.masks[:, 1:]))
    counts["rollout"] = torch.cat(list(map(confusion, *pieces)), 1)
    counts["example_truth"] = batch.masks[:EXAMPLES].bool()
    counts["example_rollout"] = rolled[:EXAMPLES]
    return {name: _stored(value) for name, value in counts.items()}, seconds


class Counts:
    """One predictor's score file, filled in as the parts of a split are added in order."""

    def __init__(self, model: Model, images: int, decoding: str) -> None:
        self.model, self.images, self.decoding = model, images, decoding
        self.arrays: dict[str, Array] = {}
        self.done = 0
        self.rollout_seconds = 0.0
        self.progress = Progress("test images", images)

    def add(self, part: Sequences) -> None:
        self.arrays.setdefault("example_images", part.images[:EXAMPLES, 0].cpu().numpy())
        for batch in batches(self.model, part):
            pieces, seconds = _count_batch(self.model, batch, self.decoding)
            # Copied into place: small arrays kept from each batch would fragment the heap for good.
            for name, piece in pieces.items():
                if name not in self.arrays:
                    rows = min(EXAMPLES, self.images) if name.startswith("example") else self.images
                    self.arrays[name] = np.empty((rows, *piece.shape[1:]), piece.dtype)
                place = self.arrays[name][self.done : self.done + len(piece)]
                place[:] = piece[: len(place)]
            self.rollout_seconds += seconds
            self.done += len(batch.image)
            self.progress.update(self.done)
