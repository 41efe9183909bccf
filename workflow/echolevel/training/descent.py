"""Truncated back-propagation through time over one batch of sequences."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.modules.batchnorm import _BatchNorm

from echolevel.config.training import Training
from echolevel.models.base import Batch, Model, State
from echolevel.models.rollout import Decoder
from echolevel.training.graphs import Graphed
from echolevel.training.optimiser import Optimiser, rate_factor
from echolevel.training.soap import Soap

#: A roll-out's loss is some twenty times that on the solver's masks, and far more when it is merely
#: early or late. So it is scaled down, and grows only logarithmically above the knee.
OWN_WEIGHT, OWN_KNEE = 0.7, 0.03


class Descent:
    def __init__(self, model: Model, training: Training) -> None:
        self.model, self.training = model, training
        self.optimiser = (Soap if training.optimiser == "soap" else Optimiser)(model, training)
        self.device = self.optimiser.rate.device
        #: Updates, summed loss, summed and largest gradient norm. Kept on the device, so that
        #: the loop never waits for it.
        self.totals = torch.zeros(4, device=self.device)
        graphs = self.device.type == "cuda" and model.capturable
        #: By whether BatchNorm's statistics are fixed, and whether any sequence is a roll-out.
        self.windows: dict[tuple[bool, bool], Callable[..., State]] = {
            (fixed, closed): Graphed(window) if graphs else window
            for fixed in (False, True)
            for closed, window in ((False, self._teacher_forced), (True, self._closed_loop))
        }

    def learn(self, batch: Batch, index: int, total: int) -> None:
        """Take batch ``index`` of ``total``, with an update every ``bptt`` steps."""
        # All frames of a window are from the same few steps, so its own statistics would tell
        # the network the time, which it is not told when it is tested.
        fixed = index >= (self.training.norm_batches or math.inf)
        for layer in self.model.train().modules():
            if fixed and isinstance(layer, _BatchNorm):
                layer.eval()
        steps, bptt = batch.masks.shape[1] - 1, self.training.bptt
        if isinstance(self.optimiser, Soap):
            self.optimiser.rebase()
        # Roll-outs are spread evenly over the sequences: updates that see both kinds learn more.
        numbers = index * self.training.batch + torch.arange(len(batch.image) + 1.0).double()
        own = (numbers * self.training.closed_loop).floor().diff().bool()
        window = self.windows[fixed, closed := bool(own.any())]
        carried: State = (own.to(self.device), batch.masks[:, 0]) if closed else ()
        for number, first in enumerate(range(0, steps, bptt)):
            done = (index + number / math.ceil(steps / bptt)) / total
            rate = self.training.learning_rate * rate_factor(self.training.schedule, done)
            self.optimiser.rate.fill_(rate)
            carried = window(batch.image, batch.masks[:, first : first + bptt + 1], *carried)

    def _teacher_forced(self, image: Tensor, masks: Tensor, *state: Tensor) -> State:
        logits, after = self.model(image, masks[:, :-1], state or None)
        loss = binary_cross_entropy_with_logits(logits.float(), masks[:, 1:])  # Eq 49
        return self._update(loss, loss, after)

    def _closed_loop(self, image: Tensor, masks: Tensor, *carried: Tensor) -> State:
        """Some sequences are fed the model's own likeliest masks. The labels stay the solver's."""
        own, likeliest, state = carried[0], carried[1], carried[2:]
        pieces, decode = [], Decoder("threshold")
        for mask in masks[:, :-1].unbind(1):
            fed = torch.where(own[:, None, None], likeliest, mask)
            logits, state = self.model(image, fed[:, None], state or None)
            pieces.append(logits.float())
            likeliest = decode(logits[:, 0], fed)
        losses = binary_cross_entropy_with_logits(
            torch.cat(pieces, 1), masks[:, 1:], reduction="none"
        ).mean((2, 3))  # (batch, time)
        tempered = OWN_WEIGHT * OWN_KNEE * (losses / OWN_KNEE).log1p()
        objective = torch.where(own[:, None], tempered, losses).mean()
        return self._update(objective, losses.mean(), (own, likeliest, *state))

    def _update(self, objective: Tensor, loss: Tensor, carried: State) -> State:
        objective.backward()
        norm = self.optimiser.step()
        self.totals[:3] += torch.stack([torch.ones_like(norm), loss.detach(), norm])
        self.totals[3] = torch.maximum(self.totals[3], norm)
        return tuple(part.detach() for part in carried)
