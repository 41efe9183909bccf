"""An optimiser for small networks that needs fewer updates than AdamW."""

import math

import torch
from torch import Tensor, nn

from echolevel.config.training import Training
from echolevel.training.optimiser import Optimiser

SLOW = 0.99  # the decay of second moments, as in our AdamW


class Soap(Optimiser):
    """AdamW in the eigenbases of each weight matrix's gradient covariances, known as SOAP.

    It keeps and decomposes a square matrix for each side of each weight matrix. That is nearly
    free in a small network, where it saves many updates, and far too slow in a large one.
    """

    def __init__(self, model: nn.Module, training: Training) -> None:
        super().__init__(model, training)
        matrices = [torch.atleast_2d(p.detach()).flatten(1) for p in self.parameters]
        self.slots = {name: [torch.zeros_like(m) for m in matrices] for name in ("mean", "square")}
        self.slots["step"] = [m.new_zeros(()) for m in matrices]
        for axis, side in enumerate(("rows", "columns")):
            bases = [torch.eye(m.shape[axis], device=m.device) for m in matrices]
            self.slots[f"{side}_basis"] = bases
            self.slots[f"{side}_covariance"] = [torch.zeros_like(basis) for basis in bases]

    def rebase(self) -> None:
        """Renew the bases. Not part of ``step``, because a CUDA graph cannot capture this."""
        for _, square, _, left, rows, right, columns in zip(*self.slots.values(), strict=True):
            if not 0 < rows.trace() < math.inf:
                continue  # no gradient yet, or training has diverged
            new_left, new_right = (
                torch.linalg.eigh(c.double())[1].float() for c in (rows, columns)
            )
            square.copy_((new_left.T @ left).square() @ square @ (right.T @ new_right).square())
            left.copy_(new_left)
            right.copy_(new_right)

    @torch.no_grad()
    def step(self) -> Tensor:
        norm = nn.utils.clip_grad_norm_(self.parameters, self.training.clip or math.inf)
        momentum = self.training.momentum
        for parameter, *slots in zip(self.parameters, *self.slots.values(), strict=True):
            if parameter.grad is None:
                continue
            mean, square, step, left, rows, right, columns = slots
            gradient, parameter.grad = parameter.grad.reshape(mean.shape), None
            step += 1
            mean.lerp_(gradient, 1 - momentum)
            square.lerp_((left.T @ gradient @ right).square(), 1 - SLOW)
            rows.lerp_(gradient @ gradient.T, 1 - SLOW)
            columns.lerp_(gradient.T @ gradient, 1 - SLOW)
            spread = (square / (1 - SLOW**step)).sqrt() + 1e-8
            move = left @ (left.T @ mean @ right / spread) @ right.T / (1 - momentum**step)
            parameter -= self.rate * (
                move.view_as(parameter) + self.training.weight_decay * parameter
            )
        return norm
