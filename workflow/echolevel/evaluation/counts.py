"""Everything that is kept of one predictor's pass over the test split."""

import time
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from echolevel.data.batches import Sequences
from echolevel.evaluation.evaluator import batches, closed_loop, confusion, teacher_forced
from echolevel.evaluation.metrics import THRESHOLDS, Array
from echolevel.models.base import Model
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


def _packed(masks: Tensor) -> Array:
    return np.packbits(masks.bool().cpu().numpy(), axis=-1)


def count(model: Model, data: Sequences, decoding: str) -> tuple[dict[str, Array], float]:
    """The arrays of a score file, and the seconds that one image's roll-out took."""
    parts: dict[str, list[Array]] = defaultdict(list)
    progress, done, seconds = Progress("test images", len(data)), 0, 0.0
    for batch in batches(model, data):
        start, before, truth = batch.masks[:, :1], batch.masks[:, :-1], batch.masks[:, 1:]
        logits = teacher_forced(model, batch)
        predicted = (logits > 0).float()
        for name, value in {
            "next_step": confusion(predicted, truth),
            "changed": (truth - before).abs_().sum((2, 3)).int(),
            "like_start": data.size**2 - (predicted - start).abs_().sum((2, 3)).int(),
            "thresholds": by_threshold(logits, truth),
        }.items():
            parts[name].append(value.cpu().numpy())
        started = time.perf_counter()
        rolled = closed_loop(model, batch, decoding)
        parts["last"].append(_packed(rolled[:, -1]))
        seconds += time.perf_counter() - started
        parts["rollout"].append(confusion(rolled, truth).cpu().numpy())
        if (wanted := EXAMPLES - done) > 0:
            parts["example_truth"].append(_packed(batch.masks[:wanted]))
            parts["example_next_step"].append(_packed(predicted[:wanted]))
            parts["example_rollout"].append(_packed(rolled[:wanted]))
        progress.update(done := done + len(truth))
    arrays = {name: np.concatenate(pieces) for name, pieces in parts.items()}
    arrays["example_images"] = data.images[:EXAMPLES, 0].cpu().numpy()
    return arrays, seconds / len(data)
