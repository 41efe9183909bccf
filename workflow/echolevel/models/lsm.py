"""The liquid state machine of Section 2.2.4: spiking neurons, and a linear readout."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from echolevel.config.options import LSMOptions
from echolevel.models.base import Batch, State
from echolevel.models.readout import LinearReadout, normal_sums, solve_readout

INHIBITORY = 0.2  # the share of the neurons
#: The chance of a synapse at distance zero, as [target][source], excitatory first.
DENSITY = ((0.3, 0.4), (0.2, 0.1))
INHIBITION = 2.0  # times as strong as an excitatory synapse, which about balances the two
BIAS = 0.25  # the steady current into every neuron, in thresholds a tick


def grid_places(neurons: int) -> Tensor:
    """(neurons, 3) places that fill the smallest cube that holds them, layer by layer."""
    side = math.ceil(neurons ** (1 / 3) - 1e-9)
    return torch.stack(torch.unravel_index(torch.arange(neurons), (side,) * 3), 1).float()


class Liquid(nn.Module):
    """Leaky integrate-and-fire neurons on a 3D grid, each wired mostly to its neighbours.

    A neuron fires when its potential reaches 1, and is then reset to 0. Each frame's features are
    held as a current for several ticks. The state is the potentials, the last tick's spikes and
    the filtered spike trains, which are all that the readout sees.
    """

    def __init__(self, inputs: int, options: LSMOptions) -> None:
        super().__init__()
        self.ticks, units = options.ticks, options.units
        self.kept = math.exp(-1 / options.membrane_ticks)
        self.smoothing = -math.expm1(-1 / options.filter_ticks)
        kind = (torch.randperm(units) < round(INHIBITORY * units)).long()
        places = grid_places(units)
        nearness = (-(torch.cdist(places, places) / options.reach).square()).exp().fill_diagonal_(0)
        linked = torch.rand(units, units) < torch.tensor(DENSITY)[kind[:, None], kind] * nearness
        strength = 2 * options.synapse * torch.rand(units, units)
        self.weights = nn.Buffer(linked * strength * torch.where(kind == 1, -INHIBITION, 1))
        self.input_weights = nn.Buffer((2 * torch.rand(units, inputs) - 1) * options.input_scaling)

    def simulate(self, x: Tensor, state: State | None) -> tuple[Tensor, Tensor, State]:
        """The filtered trains after each frame, each neuron's number of spikes, and the state."""
        currents = x.transpose(0, 1) @ self.input_weights.T + BIAS  # (time, batch, units)
        potential, spikes, trace = state or (torch.zeros_like(currents[0]),) * 3
        traces, fired = [], torch.zeros_like(spikes)
        for current in currents:
            for _ in range(self.ticks):
                potential = torch.addmm(current, spikes, self.weights.T).add_(
                    potential, alpha=self.kept
                )
                firing = potential >= 1
                potential.masked_fill_(firing, 0)
                spikes = firing.to(x.dtype)
                trace = trace.lerp(spikes, self.smoothing)
                fired += spikes
            traces.append(trace)
        return torch.stack(traces, 1), fired, (potential, spikes, trace)

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        traces, _, after = self.simulate(x, state)
        return traces, after

    def firing_rate(self, x: Tensor) -> float:
        """Spikes per neuron and tick, from rest."""
        return float(self.simulate(x, None)[1].mean()) / (x.shape[1] * self.ticks)


class LSM(LinearReadout):
    def __init__(self, size: int, options: LSMOptions) -> None:
        super().__init__(size, options.mask_input)
        self.ridge = options.ridge
        self.recurrent = Liquid(self.encoder.features, options)
        self.add_readout(options.units)

    def fit_readout(self, batches: Iterable[Batch]) -> None:
        self.readout.copy_(solve_readout("ridge", *normal_sums(self.rows(batches)), self.ridge))
