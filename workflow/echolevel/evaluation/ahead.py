"""Predicting ten steps ahead: the solver's masks up to a step, and then the model's own."""

from collections.abc import Sequence

import torch
from torch import Tensor

from echolevel.data.batches import Sequences
from echolevel.evaluation.inference import batches, confusion, windows
from echolevel.evaluation.metrics import HORIZON, frame_score
from echolevel.models.base import Model, State
from echolevel.models.rollout import roll_out

CHOSEN_ON = 12  # images; each has many starts, and the decodings differ widely


class Ahead:
    """Collects one batch's counts, as ``inference.windows`` calls ``branch``."""

    def __init__(self, model: Model, image: Tensor, decoding: str) -> None:
        self.model, self.image, self.decoding = model, image, decoding
        self.everywhere: list[Tensor] = []
        self.where_changed: list[Tensor] = []

    def branch(self, masks: Tensor, state: State | None) -> None:
        """``masks`` are the solver's from M_t on, and ``state`` is from those before M_t."""
        if masks.shape[1] <= HORIZON:
            return
        start, truth = masks[:, 0], masks[:, HORIZON]
        # Copied, because a model may overwrite the state that it is given.
        state = state and tuple(part.clone() for part in state)
        *_, last = roll_out(self.model, self.image, start, HORIZON, self.decoding, state)
        changed = truth != start
        self.everywhere.append(confusion(last, truth))
        self.where_changed.append(confusion(last * changed, truth * changed)[:, :3])

    def counts(self) -> dict[str, Tensor]:
        """Empty if the sequences are shorter than the horizon."""
        lists = {"ahead": self.everywhere, "change": self.where_changed}
        return {name: torch.stack(starts, 1) for name, starts in lists.items() if starts}


def best_decoding(model: Model, validation: Sequences, decodings: Sequence[str]) -> str | None:
    """The decoding with the best IoU ten steps ahead, if there is such a score.

    The roll-out's choice would not do: where no decoding segments an image, it is one by chance.
    """
    if validation.steps < HORIZON or not decodings:
        return None
    totals = dict.fromkeys(decodings, 0.0)
    for batch in batches(model, validation.head(CHOSEN_ON)):
        tried = [Ahead(model, batch.image, decoding) for decoding in decodings]
        for _ in windows(model, batch, branches=[ahead.branch for ahead in tried]):
            pass
        for ahead in tried:
            counts = ahead.counts()["ahead"].cpu().numpy()
            totals[ahead.decoding] += frame_score(counts, "iou").sum()
    return max(totals, key=totals.__getitem__)
