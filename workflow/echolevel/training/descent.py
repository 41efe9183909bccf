"""Truncated back-propagation through time over one batch of sequences."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.modules.batchnorm import _BatchNorm

from echolevel.models.base import Batch, Model, State
from echolevel.training.graphs import Graphed
from echolevel.training.optimiser import Optimiser, rate_factor
from echolevel.training.soap import Soap

#: The weight of the loss at the end of a roll-out. That loss is some twenty times the loss on the
#: solver's masks, and would drown it.
OWN_WEIGHT = 0.1


class Descent:
    def __init__(self, model: Model, training: dict[str, Any]) -> None:
        self.model, self.training = model, training
        self.optimiser = (Soap if training["optimiser"] == "soap" else Optimiser)(model, training)
        self.device = self.optimiser.rate.device
        #: Updates, summed loss, summed and largest gradient norm. Kept on the device, so that
        #: the loop never waits for it.
        self.totals = torch.zeros(4, device=self.device)
        graphs = self.device.type == "cuda" and model.capturable
        #: By whether BatchNorm's statistics are fixed: a graph replays one of the two.
        self.taught: list[Callable[..., State]] = [
            Graphed(self._taught) if graphs else self._taught for _ in range(2)
        ]

    def learn(self, batch: Batch, index: int, total: int, closed: bool = False) -> None:
        """Take batch ``index`` of ``total``, with an update every ``bptt`` steps."""
        # All frames of a window are from the same few steps, so its own statistics would tell
        # the network the time, which it is not told when it is tested.
        fixed = index >= (self.training.get("norm_batches") or math.inf)
        for layer in self.model.train().modules():
            if fixed and isinstance(layer, _BatchNorm):
                layer.eval()
        steps, bptt = batch.masks.shape[1] - 1, self.training["bptt"]
        if isinstance(self.optimiser, Soap):
            self.optimiser.rebase()
        carried: State = ()
        for number, first in enumerate(range(0, steps, bptt)):
            done = (index + number / math.ceil(steps / bptt)) / total
            rate = self.training["learning_rate"] * rate_factor(self.training["schedule"], done)
            self.optimiser.rate.fill_(rate)
            masks = batch.masks[:, first : first + bptt + 1]
            if closed:
                # Midway, a roll-out's errors are mostly of timing. Those that last matter more.
                weight = OWN_WEIGHT * min(1, (first + bptt) / steps) ** 2
                carried = self._own(weight, batch.image, masks, *carried)
            else:
                carried = self.taught[fixed](batch.image, masks, *carried)

    def _taught(self, image: Tensor, masks: Tensor, *state: Tensor) -> State:
        logits, after = self.model(image, masks[:, :-1], state or None)
        return self._update(logits, masks[:, 1:], after)

    def _own(self, weight: float, image: Tensor, masks: Tensor, *carried: Tensor) -> State:
        """The model is fed its own likeliest masks, and still has to predict the solver's."""
        mask, state = (carried[0], carried[1:]) if carried else (masks[:, 0], ())
        logits = []
        for _ in range(masks.shape[1] - 1):
            piece, state = self.model(image, mask[:, None], state or None)
            logits.append(piece)
            mask = (piece[:, 0] > 0).to(mask.dtype)
        return self._update(torch.cat(logits, 1), masks[:, 1:], (mask, *state), weight)

    def _update(self, logits: Tensor, truth: Tensor, carried: State, weight: float = 1) -> State:
        loss = binary_cross_entropy_with_logits(logits.float(), truth)  # Eq 49
        (weight * loss).backward()
        norm = self.optimiser.step()
        self.totals[:3] += torch.stack([torch.ones_like(norm), loss.detach(), norm])
        self.totals[3] = torch.maximum(self.totals[3], norm)
        return tuple(part.detach() for part in carried)
