"""Truncated back-propagation through time over one batch of sequences."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from echolevel.device import mixed_precision
from echolevel.models.base import Batch, Model, State
from echolevel.models.rollout import Decoder
from echolevel.training.graphs import Graphed
from echolevel.training.optimiser import Optimiser, rate_factor


class Descent:
    def __init__(self, model: Model, training: dict[str, Any]) -> None:
        self.model, self.training = model, training
        self.optimiser = Optimiser(model, training)
        self.device = self.optimiser.rate.device
        #: Updates, summed loss, summed and largest gradient norm. Kept on the device, so that
        #: the loop never waits for it.
        self.totals = torch.zeros(4, device=self.device)
        self.taught: Callable[..., State] = self._taught
        if self.device.type == "cuda" and model.capturable:
            self.taught = Graphed(self._taught)

    def learn(self, batch: Batch, index: int, total: int, closed: bool = False) -> None:
        """Take batch ``index`` of ``total``, with an update every ``bptt`` steps."""
        self.model.train()
        steps, bptt = batch.masks.shape[1] - 1, self.training["bptt"]
        window = partial(self._own, Decoder("sample", seed=index)) if closed else self.taught
        carried: State = ()
        for number, first in enumerate(range(0, steps, bptt)):
            done = (index + number / math.ceil(steps / bptt)) / total
            rate = self.training["learning_rate"] * rate_factor(self.training["schedule"], done)
            self.optimiser.rate.fill_(rate)
            carried = window(batch.image, batch.masks[:, first : first + bptt + 1], *carried)

    def _taught(self, image: Tensor, masks: Tensor, *state: Tensor) -> State:
        with mixed_precision(self.device):
            logits, after = self.model(image, masks[:, :-1], state or None)
        return self._update(logits, masks[:, 1:], after)

    def _own(self, decode: Decoder, image: Tensor, masks: Tensor, *carried: Tensor) -> State:
        """The model is fed its own masks, and still has to predict the solver's."""
        mask, state = (carried[0], carried[1:]) if carried else (masks[:, 0], ())
        logits = []
        with mixed_precision(self.device):
            for _ in range(masks.shape[1] - 1):
                piece, state = self.model(image, mask[:, None], state or None)
                logits.append(piece)
                mask = decode(piece[:, 0], mask)
        return self._update(torch.cat(logits, 1), masks[:, 1:], (mask, *state))

    def _update(self, logits: Tensor, truth: Tensor, carried: State) -> State:
        loss = binary_cross_entropy_with_logits(logits.float(), truth)  # Eq 49
        loss.backward()
        norm = self.optimiser.step()
        self.totals[:3] += torch.stack([torch.ones_like(norm), loss.detach(), norm])
        self.totals[3] = torch.maximum(self.totals[3], norm)
        return tuple(part.detach() for part in carried)
