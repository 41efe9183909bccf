"""The fixed half of the local echo state network: the same leaky units at every pixel."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from echolevel.config.options import LocalESNOptions
from echolevel.models import pixel_kernels as kernels
from echolevel.models.pixel_inputs import INPUTS, Frame, signals_for
from echolevel.models.pixel_kernels import Floats, Indices
from echolevel.models.regions import unit_range

GOLDEN = (math.sqrt(5) - 1) / 2
WEAKEST = 0.4  # the least coupling, as a share of the greatest
CLOCK_STEPS = 30  # the time constant of the clock that the readout sees


def _log_range(low: float, high: float, position: Tensor) -> Tensor:
    return low * (high / low) ** position


class Memory(NamedTuple):
    """What the reservoir holds of one image. A batch of them has one more axis in front."""

    units: Floats  # (units, pixels)
    image: Floats  # (pixels,), with mean 0 and a range of 4
    sign: Floats  # (pixels,), the last mask as -1.0 and 1.0
    total: Floats  # (1,), as in Frame
    steps: Floats  # (1,), the number of masks seen


class PixelReservoir(nn.Module):
    """The random weights."""

    def __init__(self, options: LocalESNOptions) -> None:
        super().__init__()
        self.signals, units, min_leak = signals_for(options), options.units, options.min_leak
        # Each input has a few units only. Independent draws would leave gaps among their time
        # scales and gains, so both are spread evenly from a random offset.
        source, rank = torch.arange(units) % INPUTS, torch.arange(units) // INPUTS
        offset = torch.rand(2, INPUTS)[:, source]
        slowness = (rank + offset[0]) / source.bincount()[source]
        strength = (rank * GOLDEN + offset[1]) % 1
        # Slow units add up evidence from the image; fast ones follow the mask's recent moves.
        slow = source < INPUTS // 2
        fast_leak = _log_range(1, min_leak, slowness)
        fast_gain = _log_range(0.4, 13, strength)
        slow_leak = _log_range(max(0.1, min_leak), min_leak, slowness)
        weight = torch.where(slow, _log_range(0.035, 0.25, strength), fast_leak * fast_gain)
        self.leak = nn.Buffer(torch.where(slow, slow_leak, fast_leak))
        self.input_weights = nn.Buffer(weight * (source == torch.arange(INPUTS)[:, None]))
        self.start = nn.Buffer(torch.where(slow, 15, 0.75 * fast_gain) * torch.rand(units))
        self.coupling = nn.Buffer(options.coupling * _log_range(WEAKEST, 1, torch.rand(units)))
        self.mixing: Tensor | None
        self.register_buffer("mixing", None)
        if options.mixing:
            # Every eigenvalue of an orthogonal matrix has size 1, and it stretches no state. It has
            # a generator of its own, so that the other weights are those of a model without it.
            random = torch.Generator().manual_seed(torch.initial_seed())
            rotation = nn.init.orthogonal_(torch.empty(units, units), generator=random)
            self.mixing = nn.Buffer(options.mixing * rotation)
        blank = Memory(*(x[0] for x in self.begin(torch.zeros(1, 1, 1), torch.zeros(1, 1, 1))))
        #: How many numbers the readout sees of a pixel.
        self.width = len(Stepper(self, 1)(blank, blank.sign)[1])

    def begin(self, image: Tensor, mask: Tensor) -> Memory:
        """Return a batch's memory before M_0. Both arguments are (batch, height, width)."""
        grey = (4 * unit_range(image.float())).flatten(1).numpy(force=True)
        sign = (2 * mask.float() - 1).flatten(1).numpy(force=True)
        units = self.start.numpy(force=True)[:, None] * sign[:, None]
        total, steps = np.zeros((2, len(sign), 1), np.float32)
        return Memory(units, grey, sign, total, steps)


class Stepper:
    """Runs a reservoir on the CPU, on images that are ``columns`` wide."""

    def __init__(self, reservoir: PixelReservoir, columns: int) -> None:
        self.signals, self.columns = reservoir.signals, columns
        leak, self.weights, self.coupling = (
            x.numpy(force=True)
            for x in (reservoir.leak, reservoir.input_weights, reservoir.coupling)
        )
        self.keep, self.recurrent = 1 - leak, None
        if reservoir.mixing is not None:
            self.recurrent = np.diag(self.keep) + leak[:, None] * reservoir.mixing.numpy(force=True)
            self.keep = np.ones_like(leak)

    def __call__(
        self, memory: Memory, sign: Floats, units: Floats | None = None
    ) -> tuple[Indices, Floats]:
        """Take one mask into ``memory``. Return its contour's pixels, and their views as columns.

        ``units``, if given, is read in place of the memory's own. That spares a caller a copy.
        """
        contour, pixels, around = kernels.find_contour(sign, self.columns)
        signals = self.signals(Frame(memory.image, sign, sign - memory.sign, contour, memory.total))
        signals.insert(INPUTS, math.exp(-float(memory.steps[0]) / CLOCK_STEPS))
        planes = np.empty((len(signals), len(sign)), np.float32)
        for row, signal in enumerate(signals):
            planes[row] = signal
        old = memory.units if units is None else units
        if self.recurrent is not None:
            old = self.recurrent @ old
        kernels.advance(
            old, memory.units, planes[:INPUTS], self.columns, self.keep, self.weights, self.coupling
        )
        memory.sign[:] = sign
        memory.steps[0] += 1
        return pixels, kernels.views(
            memory.units, sign, planes[INPUTS:], self.columns, pixels, around
        )
