"""Truncated back-propagation through time over one batch of sequences or windows."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from echolevel.config.training import Training
from echolevel.evaluation.losses import LOSSES
from echolevel.models.base import Batch, Model, State
from echolevel.models.rollout import Decoder
from echolevel.training.graphs import Graphed
from echolevel.training.optimiser import Optimiser, rate_factor
from echolevel.training.sampling import WindowSampler
from echolevel.training.soap import Soap

#: A roll-out's loss is some twenty times that on the solver's masks, and far more when it is merely
#: early or late. So it is scaled down, and grows only logarithmically above the knee.
OWN_WEIGHT, OWN_KNEE = 0.7, 0.03


class Descent:
    def __init__(
        self, model: Model, training: Training, windows: WindowSampler | None = None
    ) -> None:
        """Without ``windows``, the batches are whole sequences."""
        self.model, self.training, self.windows = model, training, windows
        self.pieces = windows.pieces if windows else 1
        #: The state in which the last batch of windows ended.
        self.previous: State = ()
        if windows:
            masks = windows.batch(windows.picks(0)[0]).masks
            self.previous = tuple(
                x.clone() for x in model.window_state(masks[:, : windows.past], ())
            )
        self.loss = LOSSES[training.loss]
        self.optimiser = (Soap if training.optimiser == "soap" else Optimiser)(model, training)
        self.device = self.optimiser.rate.device
        #: Updates, summed loss, summed and largest gradient norm. Kept on the device, so that
        #: the loop never waits for it.
        self.totals = torch.zeros(4, device=self.device)
        graphs = self.device.type == "cuda" and model.capturable
        taught = self._teacher_forced if training.target_frame is None else self._last_frame
        #: By whether BatchNorm's statistics are fixed, and whether any sequence is a roll-out.
        self.updates: dict[tuple[bool, bool], Callable[..., State]] = {
            (fixed, closed): Graphed(update) if graphs else update
            for fixed in (False, True)
            for closed, update in ((False, taught), (True, self._closed_loop))
        }

    def tensors(self) -> dict[str, Tensor]:
        """What a checkpoint must keep."""
        previous = {f"previous.{i}": part for i, part in enumerate(self.previous)}
        return self.optimiser.tensors() | previous | {"totals": self.totals}

    def learn(self, batch: Batch, index: int, total: int) -> None:
        """Take batch ``index`` of ``total``, with an update every ``bptt`` steps."""
        state: State = ()
        if self.windows:
            state = self.model.window_state(batch.masks[:, : self.windows.past], self.previous)
            batch = Batch(batch.image, batch.masks[:, self.windows.past :])
        # In whole sequences, all frames of an update are from the same few steps. Their own
        # statistics would tell the network the time, which it is not told when it is tested.
        fixed = index >= (self.training.norm_batches or math.inf) * self.pieces
        for layer in self.model.train().modules():
            if fixed and isinstance(layer, _BatchNorm):
                layer.eval()
        steps = batch.masks.shape[1] - 1
        bptt = self.training.bptt if self.training.target_frame is None else steps
        if isinstance(self.optimiser, Soap) and index % self.pieces == 0:
            self.optimiser.rebase()
        # Roll-outs are spread evenly over the sequences: updates that see both kinds learn more.
        numbers = index * self.training.batch + torch.arange(len(batch.image) + 1.0).double()
        own = (numbers * self.training.closed_loop).floor().diff().bool()
        update = self.updates[fixed, closed := bool(own.any())]
        carried: State = (own.to(self.device), batch.masks[:, 0], *state) if closed else state
        for number, first in enumerate(range(0, steps, bptt)):
            done = (index + number / math.ceil(steps / bptt)) / total
            rate = self.training.learning_rate * rate_factor(self.training.schedule, done)
            self.optimiser.rate.fill_(rate)
            carried = update(batch.image, batch.masks[:, first : first + bptt + 1], *carried)
        for kept, part in zip(self.previous, carried[2 * closed :], strict=False):
            kept.copy_(part)

    def _teacher_forced(self, image: Tensor, masks: Tensor, *state: Tensor) -> State:
        logits, after = self.model(image, masks[:, :-1], state or None)
        loss = self.loss(logits.float(), masks[:, 1:])
        return self._update(loss, loss, after)

    def _last_frame(self, image: Tensor, masks: Tensor) -> State:
        loss = self.loss(self.model.predict_last(image, masks[:, :-1]).float(), masks[:, -1])
        return self._update(loss, loss, ())

    def _closed_loop(self, image: Tensor, masks: Tensor, *carried: Tensor) -> State:
        """Some sequences are fed the model's own likeliest masks. The labels stay the solver's."""
        own, likeliest, state = carried[0], carried[1], carried[2:]
        pieces, decode = [], Decoder("threshold")
        for mask in masks[:, :-1].unbind(1):
            fed = torch.where(own[:, None, None], likeliest, mask)
            logits, state = self.model(image, fed[:, None], state or None)
            pieces.append(logits.float())
            likeliest = decode(logits[:, 0], fed)
        losses = self.loss(torch.cat(pieces, 1), masks[:, 1:], reduction="none").mean(
            (2, 3)
        )  # (batch, time)
        tempered = OWN_WEIGHT * OWN_KNEE * (losses / OWN_KNEE).log1p()
        objective = torch.where(own[:, None], tempered, losses).mean()
        return self._update(objective, losses.mean(), (own, likeliest, *state))

    def _update(self, objective: Tensor, loss: Tensor, carried: State) -> State:
        objective.backward()
        norm = self.optimiser.step()
        self.totals[:3] += torch.stack([torch.ones_like(norm), loss.detach(), norm])
        self.totals[3] = torch.maximum(self.totals[3], norm)
        return tuple(part.detach() for part in carried)
