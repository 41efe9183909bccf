"""The reservoir of Section 2.2.3. Its weights are buffers, so no optimiser ever sees them."""

import torch
from torch import Tensor, nn

from echolevel.config.options import ReservoirOptions
from echolevel.models.base import State
from echolevel.models.wiring import spectral_radius, unit_matrix

CONVOLVED_FROM = 1024  # units


def _drive(projected: Tensor, state: Tensor, weights: Tensor) -> Tensor:
    """W_in u + W x, for a batch of states."""
    if weights.is_cuda or weights.dtype != torch.float32 or len(weights) < CONVOLVED_FROM:
        return torch.addmm(projected, state, weights.T)
    # The same product, which a CPU makes faster as a 1x1 convolution: W's rows are the pixels,
    # and the states are the filters.
    pixels = weights[None, :, None].permute(0, 3, 1, 2)
    return projected + nn.functional.conv2d(pixels, state[..., None, None])[0, ..., 0]


class Reservoir(nn.Module):
    input_weights: Tensor
    weights: Tensor

    def __init__(self, inputs: int, options: ReservoirOptions) -> None:
        super().__init__()
        self.leak, self.leak_inside, self.levels = options.leak, options.leak_inside, options.levels
        units, seed = options.units, int(torch.randint(2**62, ()))
        matrix = unit_matrix(units, options.sparsity, options.topology, seed)
        self.register_buffer("weights", torch.from_numpy(matrix) * options.radius)
        uniform = 2 * torch.rand(units, inputs) - 1
        self.register_buffer("input_weights", uniform * options.input_scaling)

    def measured_radius(self) -> float:
        return spectral_radius(self.weights.cpu().numpy())

    def update(self, state: Tensor, drive: Tensor) -> Tensor:
        """Eq 26 as printed, or the usual leaky integrator; ``drive`` is W_in u + W x."""
        if self.leak_inside:
            state = state.lerp(drive, self.leak).tanh()
        else:
            state = state.lerp(drive.tanh(), self.leak)
        if self.levels:
            gap = 2 / (self.levels - 1)
            rounded = ((state.detach() + 1) / gap).round() * gap - 1
            state = rounded + (state - state.detach())  # the gradient passes straight through
        return state

    def forward(self, x: Tensor, state: State | None, repeats: int = 0) -> tuple[Tensor, State]:
        """The first input is given ``repeats`` more times, whose states are not returned."""
        projected = x.transpose(0, 1) @ self.input_weights.T  # (T, B, units)
        weights = self.weights.to(projected.dtype)
        now = self.weights.new_zeros(len(x), len(weights)) if state is None else state[0]
        states = []
        for x_t in [projected[0]] * repeats + list(projected):
            now = self.update(now, _drive(x_t, now.to(x_t.dtype), weights).float())
            states.append(now)
        return torch.stack(states[repeats:], 1), (now,)
