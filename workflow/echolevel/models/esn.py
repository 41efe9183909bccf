"""The classical echo state network of Chapter 2: only a linear readout is fitted."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from echolevel.config.options import ESNOptions
from echolevel.models.base import Batch, ReadoutModel, State
from echolevel.models.encoder import Encoder
from echolevel.models.reservoir import Reservoir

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


class ESN(ReadoutModel):
    def __init__(self, size: int, options: ESNOptions) -> None:
        super().__init__()
        self.options = options
        self.encoder = Encoder(size, 0, options.mask_input).requires_grad_(False)
        for name, weight in self.encoder.named_parameters():
            if weight.ndim > 1:  # never trained, so scaled to preserve the signal's variance
                nn.init.kaiming_uniform_(weight, nonlinearity="linear" if "mix" in name else "relu")
        self.recurrent = Reservoir(self.encoder.features, options)
        inputs = options.units + options.direct_input * self.encoder.features + 1
        self.readout = nn.Parameter(torch.zeros(inputs, size * size))

    def train(self, mode: bool = True) -> "ESN":
        return super().train(False)  # the frozen encoder must not follow a batch's statistics

    def regressors(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        """Eq 27's [x_n, u_n], and a constant."""
        features = self.encoder(image, masks)
        states, after = self.recurrent(features, state)
        direct = [features] if self.options.direct_input else []
        return torch.cat([states, *direct, torch.ones_like(states[..., :1])], -1), after

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        u, after = self.regressors(image, masks, state)
        return (u @ self.readout).logit(SURE).view_as(masks), after

    def fit(self, batches: Iterable[Batch], epoch: int) -> float:
        uu = self.readout.new_zeros(len(self.readout), len(self.readout), dtype=torch.float64)
        uy = torch.zeros_like(self.readout, dtype=torch.float64)
        for image, masks in batches:
            state = None
            for now, then in zip(
                masks[:, :-1].split(WINDOW, 1), masks[:, 1:].split(WINDOW, 1), strict=True
            ):
                u, state = self.regressors(image, now, state)
                y = then.flatten(2)
                if self.options.readout == "online":
                    for u_n, y_n in zip(u.unbind(1), y.unbind(1), strict=True):
                        # Eq 39. Dividing by the inputs' energy makes any rate below 2 stable.
                        rate = self.options.online_rate / u_n.square().sum()
                        self.readout.addmm_(rate * u_n.T, y_n - u_n @ self.readout)
                else:
                    u64 = u.flatten(0, 1).double()
                    uu.addmm_(u64.T, u64)
                    uy.addmm_(u64.T, y.flatten(0, 1).double())
        if self.options.readout != "online":
            self.readout.copy_(solve_readout(self.options.readout, uu, uy, self.options.ridge))
        # The states are gone by now, so the loss is that of the last batch.
        logits, _ = self(image, masks[:, :-1], None)
        return float(binary_cross_entropy_with_logits(logits, masks[:, 1:]))
