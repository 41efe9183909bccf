"""Muon, an optimiser that gives a convolution's update equal size in all its directions.

torch's own takes only matrices, not convolutions.
"""

import torch
from torch import Tensor, nn

from echolevel.config.training import Training
from echolevel.models.precision import products
from echolevel.training.optimiser import Optimiser

RATE, ADAMW_RATE, MOMENTUM, DECAY = 0.02, 0.003, 0.9, 0.05


def orthogonalised(gradient: Tensor) -> Tensor:
    """The wide matrix with its singular values brought near 1, by Newton-Schulz steps."""
    x = gradient / (gradient.norm() + 1e-7)
    with products(x.device, mixed=True):
        for _ in range(4):
            gram = x @ x.T
            x = torch.addmm(
                x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
            )
    return x


class Muon:
    """Biases, norms and the few rows of an output layer are left to AdamW."""

    def __init__(self, model: nn.Module) -> None:
        self.means = {
            p: torch.zeros_like(p) for p in model.parameters() if p.ndim == 4 and len(p) > 4
        }
        rest = nn.ParameterList(p for p in model.parameters() if p not in self.means)
        adamw = dict(optimiser="adamw", momentum=MOMENTUM, weight_decay=0, clip=None)
        self.adamw = Optimiser(rest, Training.model_construct(None, **adamw))

    @torch.no_grad()
    def step(self, factor: float) -> None:
        """Apply and drop the gradients, at this share of the full rates."""
        self.adamw.rate.fill_(factor * ADAMW_RATE)
        self.adamw.step()
        for weight, mean in self.means.items():
            assert weight.grad is not None
            ahead = weight.grad.lerp_(mean.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            move = orthogonalised(ahead.flatten(1)).view(weight.shape)
            weight.mul_(1 - factor * RATE * DECAY).add_(move, alpha=-factor * RATE)
            weight.grad = None
