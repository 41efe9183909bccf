"""What ``esn``, ``lsm`` and ``evolino`` share: a random encoder and a linear readout."""

from collections.abc import Iterable, Iterator
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from echolevel.models.base import Batch, ReadoutModel, State
from echolevel.models.encoder import Encoder

WINDOW = 20  # steps whose states are held at a time
SURE = 0.01  # a linear output is read as a probability no nearer than this to 0 or 1


def solve_readout(method: str, uu: Tensor, uy: Tensor, ridge: float) -> Tensor:
    """The (inputs, outputs) readout from the sums U U^T and U Y^T."""
    if method == "normal":  # Eq 32
        return torch.linalg.solve(uu, uy)
    if method == "pinv":  # Eq 33, as U^+ = U^T (U U^T)^+
        return torch.linalg.pinv(uu, hermitian=True) @ uy
    identity = torch.eye(len(uu), dtype=uu.dtype, device=uu.device)
    return torch.linalg.solve(uu + ridge**2 * identity, uy)  # Eq 34


def normal_sums(rows: Iterable[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """U U^T and U Y^T in float64, from pieces of (batch, time, ...) regressors and targets."""
    sums: list[Tensor] = []
    for piece in rows:
        u, y = (x.flatten(0, 1).double() for x in piece)
        sums = sums or [u.new_zeros(u.shape[1], x.shape[1]) for x in (u, y)]
        sums[0].addmm_(u.T, u)
        sums[1].addmm_(u.T, y)
    return sums[0], sums[1]


def with_constant(*parts: Tensor) -> Tensor:
    return torch.cat([*parts, torch.ones_like(parts[0][..., :1])], -1)


class LinearReadout(ReadoutModel):
    """A subclass sets ``recurrent``, calls ``add_readout`` and defines ``fit_readout``."""

    recurrent: nn.Module

    def __init__(self, size: int, mask_input: str) -> None:
        super().__init__()
        self.pixels = size * size
        self.encoder = Encoder(size, 0, mask_input).requires_grad_(False).eval()
        for name, weight in self.encoder.named_parameters():
            if weight.ndim > 1:  # never trained, so scaled to preserve the signal's variance
                nn.init.kaiming_uniform_(weight, nonlinearity="linear" if "mix" in name else "relu")

    def add_readout(self, units: int, direct_input: bool = False) -> None:
        self.direct_input = direct_input
        inputs = units + direct_input * self.encoder.features + 1
        self.readout = nn.Parameter(torch.zeros(inputs, self.pixels))

    def train(self, mode: bool = True) -> Self:
        return super().train(False)  # the frozen encoder must not follow a batch's statistics

    def regressors(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        """Eq 27's [x_n, u_n], and a constant."""
        features = self.encoder(image, masks)
        states, after = self.recurrent(features, state)
        return with_constant(states, *[features] * self.direct_input), after

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        u, after = self.regressors(image, masks, state)
        return (u @ self.readout).logit(SURE).view_as(masks), after

    def rows(self, batches: Iterable[Batch]) -> Iterator[tuple[Tensor, Tensor]]:
        """The regressors and the next masks' pixels, a few steps at a time."""
        for image, masks in batches:
            state = None
            for now, then in zip(
                masks[:, :-1].split(WINDOW, 1), masks[:, 1:].split(WINDOW, 1), strict=True
            ):
                u, state = self.regressors(image, now, state)
                yield u, then.flatten(2)

    def fit_readout(self, batches: Iterable[Batch]) -> None:
        raise NotImplementedError

    def fit(self, batches: Iterable[Batch], epoch: int) -> float:
        """The states are gone once the readout is fitted, so the loss is that of the last batch."""
        last: list[Batch] = []

        def remembered() -> Iterator[Batch]:
            for batch in batches:
                last[:] = [batch]
                yield batch

        self.fit_readout(remembered())
        image, masks = last[0]
        logits, _ = self(image, masks[:, :-1], None)
        return float(binary_cross_entropy_with_logits(logits, masks[:, 1:]))
