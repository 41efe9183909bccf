"""Running a model over a split, fed the solver's masks or its own, and counting pixels."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from echolevel.data.batches import Sequences
from echolevel.evaluation.losses import LOSSES
from echolevel.evaluation.metrics import HORIZON, Array, frame_score, mean_scores
from echolevel.models.base import Batch, Model, State
from echolevel.models.rollout import roll_out

WINDOW = HORIZON  # so that a prediction ahead can branch off where a window starts


def batches(model: Model, data: Sequences) -> Iterator[Batch]:
    """The split in order, in batches that suit the device and the model.

    The masks are boolean: as floats, they would take more memory than most models need.
    """
    if data.images.is_cuda:
        frames = 256
    else:  # large matrices want many rows; small networks want to stay in the cache
        frames = 32 if sum(p.numel() for p in model.parameters()) > 2**18 else 4
    return data.in_order(max(1, frames * 64**2 // data.size**2), torch.bool)


def confusion(predicted: Tensor, truth: Tensor) -> Tensor:
    """TP, FP, FN and TN of each (height, width) frame of 0 and 1."""
    predicted, truth = predicted.float(), truth.float()
    tp, called, actual = (x.sum((-2, -1)) for x in (predicted * truth, predicted, truth))
    pixels = truth.shape[-2] * truth.shape[-1]
    return torch.stack([tp, called - tp, actual - tp, pixels - called - actual + tp], -1).int()


@torch.no_grad()
def windows(
    model: Model,
    batch: Batch,
    last_only: bool = False,
    branches: Sequence[Callable[[Tensor, State | None], None]] = (),
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """A few steps at a time: the solver's masks, the logits from them, and the true next masks.

    Whole sequences of logits would take most of a job's memory, and would not stay in the cache.
    Each of the ``branches`` is called with a window's masks and the state in which it starts.
    """
    model.eval()
    if last_only:
        masks = batch.masks.float()
        yield (
            masks[:, -2:-1],
            model.predict_last(batch.image, masks[:, :-1])[:, None],
            masks[:, -1:],
        )
        return
    state = None
    for first in range(0, batch.masks.shape[1] - 1, WINDOW):
        masks = batch.masks[:, first : first + WINDOW + 1].float()
        for branch in branches:
            branch(masks, state)
        logits, state = model(batch.image, masks[:, :-1], state)
        yield masks[:, :-1], logits.float(), masks[:, 1:]


@torch.no_grad()
def closed_loop(model: Model, batch: Batch, decoding: str) -> Tensor:
    """M_1 to M_T from the image and M_0 alone, as booleans."""
    model.eval()
    rolled = torch.empty_like(batch.masks[:, 1:], dtype=torch.bool)
    masks = roll_out(model, batch.image, batch.masks[:, 0].float(), rolled.shape[1], decoding)
    for step, mask in enumerate(masks):
        rolled[:, step] = mask
    return rolled


def next_step_counts(
    model: Model, data: Sequences, loss: str = "cross_entropy"
) -> tuple[Array, float]:
    """The (images, steps, 4) counts of predictions from the solver's masks, and their mean loss."""
    steps = 1 if data.last_only else data.steps
    counts, total, done = np.empty((len(data), steps, 4), np.int32), 0.0, 0
    for batch in batches(model, data):
        losses, parts = [], []
        for _, logits, truth in windows(model, batch, data.last_only):
            losses.append(LOSSES[loss](logits, truth) * truth.shape[1])
            parts.append(confusion(logits > 0, truth))
        total += float(sum(losses)) * len(batch.image)
        counts[done : (done := done + len(batch.image))] = torch.cat(parts, 1).cpu()
    return counts, total / (len(data) * steps)


def next_step(
    model: Model, data: Sequences, loss: str = "cross_entropy"
) -> tuple[dict[str, float], Array]:
    """The mean loss and scores of next-step prediction, and each image's mean IoU."""
    counts, mean_loss = next_step_counts(model, data, loss)
    return {"loss": mean_loss, **mean_scores(counts)}, frame_score(counts, "iou").mean(1)


def typical_rollout_iou(model: Model, data: Sequences, decoding: str) -> float:
    """The mean without the worst tenth of the images.

    Now and then a roll-out ends with its regions swapped. On a small split, that one zero would
    outweigh any true difference between two decodings.
    """
    parts = [
        confusion(closed_loop(model, batch, decoding)[:, -1], batch.masks[:, -1]).tolist()
        for batch in batches(model, data)
    ]
    return float(np.sort(frame_score(np.concatenate(parts), "iou"))[len(data) // 10 :].mean())
