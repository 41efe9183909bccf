"""A fixed random reservoir at every pixel, coupled to its neighbours, with one shared readout."""

import math
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from echolevel.models.base import Batch, ReadoutModel, State
from echolevel.models.logistic import fit_logistic
from echolevel.models.regions import region_means


def _log_spread(count: int, low: float, high: float) -> Tensor:
    """Return values that cover a range evenly on a log scale, in random order."""
    return low * (high / low) ** ((torch.randperm(count) + 0.5) / count)


def _pad(maps: Tensor) -> Tensor:
    return functional.pad(maps, (1, 1, 1, 1), mode="replicate")


class LocalESN(ReadoutModel):
    """Predicts whether each pixel flips, from a small echo state network that sits on it."""

    def __init__(
        self,
        size: int,
        *,
        informed: bool,
        units: int = 32,
        features: int = 128,
        spectral_radius: float = 0.3,
        input_scale: float = 0.4,
        min_leak: float = 0.03,
        coupling: float = 1.0,
        ridge: float = 10.0,
        rows: int = 300_000,
    ) -> None:
        super().__init__()
        self.informed = informed
        self.units, self.ridge, self.rows = units, ridge, rows
        inputs, direct = (6, 7) if informed else (6, 4)
        width = units + direct
        wiring = torch.arange(units) % inputs == torch.arange(inputs)[:, None]
        self.input_weights = nn.Buffer(input_scale * wiring * torch.randn(units).sign())
        mixing = torch.randn(units, units) * (torch.rand(units, units) < 0.2)
        radius = torch.linalg.eigvals(mixing).abs().max().clamp(min=1e-6)
        self.mixing = nn.Buffer(mixing * spectral_radius / radius)
        self.leak = nn.Buffer(_log_spread(units, min_leak, 1))
        share = coupling * _log_spread(units, 0.05, 1)
        line = torch.stack([share / 4, 1 - share / 2, share / 4], 1)
        self.kernel = nn.Buffer(line[:, None, :, None] * line[:, None, None, :])
        self.lift = nn.Buffer(torch.randn(width, features) / math.sqrt(width))
        self.lift_bias = nn.Buffer(0.3 * torch.randn(features))
        self.centre = nn.Buffer(torch.zeros(width))
        self.spread = nn.Buffer(torch.ones(width))
        count = width + features + 1
        self.precision = nn.Buffer(torch.zeros(count, count, dtype=torch.float64))
        self.readout = nn.Parameter(torch.zeros(count))
        self.readout.data[-1] = -5

    def _step(self, image: Tensor, mask: Tensor, state: State | None) -> tuple[Tensor, State]:
        sign = 2 * mask - 1
        if state is None:
            state = (mask.new_zeros(*mask.shape, self.units), sign, mask.new_ones(len(mask), 1, 1))
        x, before, clock = state
        p = _pad(sign)
        sides = (p[:, 1:-1, 2:] + p[:, 1:-1, :-2] + p[:, 2:, 1:-1] + p[:, :-2, 1:-1]) / 4
        corners = (p[:, 2:, 2:] + p[:, 2:, :-2] + p[:, :-2, 2:] + p[:, :-2, :-2]) / 4
        edge = (sides * sign < 1).float()
        drive = [sign, sides - sign, sign - before]
        direct = [edge, sides * sign, corners * sign, clock.expand_as(sign)]
        if self.informed:
            inside, outside = (mean[:, 0] for mean in region_means(image, mask[:, None]))
            gap, side = inside - outside, image - (inside + outside) / 2
            contrast = gap * side
            drive += [contrast, side * (200 * gap).tanh(), contrast * edge]
            direct += [
                (contrast * sign).clamp(-3, 3),
                gap.abs().expand_as(sign),
                (gap.abs() + 1e-3).log().expand_as(sign),
            ]
        else:
            drive += [image, image * sign, image * edge]
        drawn = torch.stack(drive, -1) @ self.input_weights + x @ self.mixing
        x = torch.lerp(x, drawn.clamp_(-1, 1), self.leak)
        x = torch.conv2d(_pad(x.permute(0, 3, 1, 2)), self.kernel, groups=self.units)
        x = x.permute(0, 2, 3, 1)
        view = torch.cat([x * sign[..., None], torch.stack(direct, -1)], -1)
        return view, (x, sign, clock * math.exp(-1 / 30))

    def _features(self, view: Tensor) -> Tensor:
        view = (view - self.centre) / self.spread
        lifted = (view @ self.lift + self.lift_bias).relu_()
        return torch.cat([view, lifted, torch.ones_like(view[..., :1])], -1)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        logits = []
        for mask in masks.unbind(1):
            view, state = self._step(image, mask, state)
            logits.append(self._features(view) @ self.readout * (1 - 2 * mask))
        assert state is not None
        return torch.stack(logits, 1), state

    def _examples(self, batch: Batch) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        for image, masks in zip(batch.image.split(2), batch.masks.split(2), strict=True):
            state = None
            for t in range(masks.shape[1] - 1):
                view, state = self._step(image, masks[:, t], state)
                flip = masks[:, t] != masks[:, t + 1]
                chance = torch.where(flip, 0.25, 0.002 + 0.02 * view[..., self.units])
                keep = torch.rand(chance.shape).to(chance.device) < chance
                yield view[keep], flip[keep].float(), 1 / chance[keep]

    def fit(self, batches: Iterable[Batch], epoch: int) -> float:
        parts = [part for batch in batches for part in self._examples(batch)]
        view, flip, weight = (torch.cat(column) for column in zip(*parts, strict=True))
        if epoch == 0:
            self.centre.copy_(view.mean(0))
            self.spread.copy_(view.std(0) + 0.01)
        readout, hessian, loss = fit_logistic(
            self._features(view), flip, weight, self.readout.data, self.precision, self.ridge
        )
        self.readout.data.copy_(readout)
        self.precision += hessian
        return loss / float(weight.sum())
