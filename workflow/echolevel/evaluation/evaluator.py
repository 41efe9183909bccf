"""Running a model over a split, fed the solver's masks or its own, and counting pixels."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from echolevel.data.batches import Sequences
from echolevel.evaluation.metrics import Array, frame_score, mean_scores
from echolevel.models.base import Batch, Model
from echolevel.models.rollout import roll_out

WINDOW = 10


def batches(model: Model, data: Sequences) -> Iterator[Batch]:
    """The split in order, in batches that suit the device and the model."""
    if data.images.is_cuda:
        frames = 256
    else:  # large matrices want many rows; small networks want to stay in the cache
        frames = 32 if sum(p.numel() for p in model.parameters()) > 2**18 else 4
    return data.in_order(max(1, frames * 64**2 // data.size**2))


def confusion(predicted: Tensor, truth: Tensor) -> Tensor:
    """TP, FP, FN and TN of each (height, width) frame of 0.0 and 1.0."""
    tp, called, actual = (x.sum((-2, -1)) for x in (predicted * truth, predicted, truth))
    pixels = truth.shape[-2] * truth.shape[-1]
    return torch.stack([tp, called - tp, actual - tp, pixels - called - actual + tp], -1).int()


@torch.no_grad()
def teacher_forced(model: Model, batch: Batch) -> Tensor:
    """The logits of M_1 to M_T, each from the solver's masks before it."""
    model.eval()
    state, logits = None, []
    for window in batch.masks[:, :-1].split(WINDOW, 1):
        piece, state = model(batch.image, window, state)
        logits.append(piece.float())
    return torch.cat(logits, 1)


@torch.no_grad()
def closed_loop(model: Model, batch: Batch, decoding: str) -> Tensor:
    """M_1 to M_T from the image and M_0 alone."""
    model.eval()
    steps = batch.masks.shape[1] - 1
    return torch.stack(list(roll_out(model, batch.image, batch.masks[:, 0], steps, decoding)), 1)


def next_step(model: Model, data: Sequences) -> tuple[dict[str, float], Array]:
    """The mean loss and scores of next-step prediction, and each image's mean IoU."""
    counts, loss, done = np.empty((len(data), data.steps, 4), np.int32), 0.0, 0
    for batch in batches(model, data):
        logits, truth = teacher_forced(model, batch), batch.masks[:, 1:]
        loss += float(binary_cross_entropy_with_logits(logits, truth)) * len(truth)
        counts[done : (done := done + len(truth))] = confusion((logits > 0).float(), truth).cpu()
    scores = {"loss": loss / len(data), **mean_scores(counts)}
    return scores, frame_score(counts, "iou").mean(1)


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
