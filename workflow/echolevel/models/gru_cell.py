"""The convolutional GRU cell that ``convgru`` and ``rls`` share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from echolevel.config.options import ConvGRUOptions, RLSOptions
from echolevel.models.precision import products
from echolevel.models.regions import agree

BOUND = 4.0  # of the state, so that a roll-out of any length stays finite
GAIN = 3.0  # of the logits: flips are rare, so they must reach about 10 in few updates
CLOCKS = (10, 30, 90)  # the step number enters as decays over these spans, which stay bounded


def magnitude(value: Tensor) -> Tensor:
    """Map values from 0 to 1 onto about -1.5 to 1.5, by their order of magnitude."""
    return (value + 1e-4).log() / 3 + 1.5


class Memory(NamedTuple):
    """What the cell carries from one step to the next. Masks are held as -1 and 1."""

    hidden: Tensor  # (batch, channels, rows, columns)
    previous: Tensor  # (batch, 1, rows, columns), the last mask fed in
    predicted: Tensor  # (batch, 1, rows, columns), the likeliest next mask
    unaided: Tensor  # (batch, 1), 1 while every mask fed in has been the predicted one
    step: Tensor  # (batch, 1)


class ConvGRUCell(nn.Module):
    """A GRU at every pixel, whose gates read a 3x3 neighbourhood through two hidden layers.

    There is no reset gate: the hidden layers can already ignore the state.

    The inputs, the state and the logits all change sign when the two regions swap. The hidden
    layers see them times the pixel's own sign, so swapping the regions only negates the logits.

    The cell tracks whether every mask fed in has equalled its own prediction, which tells a
    roll-out from teacher forcing. The solver's next mask is always close to its last one, whereas a
    roll-out may have drifted and need a larger correction. With this flag as an input, the same
    weights can be trained on both.
    """

    def __init__(self, inputs: int, context: int, options: ConvGRUOptions | RLSOptions) -> None:
        super().__init__()
        channels, width = options.channels, options.width
        self.channels, self.mixed = channels, options.mixed_precision
        # With a repeated edge, the rule learnt inside the image holds at its border too.
        self.padding = "replicate" if options.repeat_edge else "constant"
        self.initial = nn.Parameter(torch.rand(channels) / 2)
        self.neighbours = nn.Conv2d(2 + inputs + channels, width, 3, bias=False)
        self.context = nn.Linear(len(CLOCKS) + 2 + context, width)
        self.mix = nn.Linear(width, width)
        self.gates = nn.Linear(width, 2 * channels + 1)  # update, candidate, and odds of staying
        self.clock_rates = nn.Buffer(-1 / torch.tensor(CLOCKS), persistent=False)
        self.unaided_gates = nn.Parameter(torch.zeros_like(self.gates.weight))
        with torch.no_grad():
            # Start with time constants of 1 to 30 steps: short windows learn long ones slowly.
            self.gates.bias[:channels] = torch.linspace(-3.5, 1.0, channels)
            # An untrained network copies its mask.
            self.gates.weight[-1] *= 0.1
            self.gates.bias[-1] = 1.6

    def start(self, sign: Tensor) -> Memory:
        """Return the memory before the first step, from M_0 as -1 and 1."""
        zero = sign.new_zeros(len(sign), 1)
        return Memory(self.initial[:, None, None] * sign, sign, sign, zero + 1, zero)

    def forward(
        self, sign: Tensor, inputs: list[Tensor], context: list[Tensor], memory: Memory
    ) -> tuple[Tensor, Memory]:
        """Return the logits of the next mask and the next memory.

        ``sign`` is the mask as -1 and 1. It and the inputs are (batch, features, rows, columns).
        The context is (batch, features), and must not change when the regions swap.
        """
        hidden, change = memory.hidden, sign - memory.previous
        unaided = memory.unaided * agree(sign, memory.predicted)
        clocks = 2 * torch.exp(memory.step * self.clock_rates) - 1
        shared = torch.cat([clocks, magnitude(change.abs().mean((2, 3))), 4 * unaided, *context], 1)

        # A CPU convolves fastest with the channels last, and slices fastest with them first.
        side = sign.flatten(2)  # (batch, 1, pixels)
        local = torch.cat([sign, change, *inputs, hidden], 1)
        local = F.pad(local.contiguous(memory_format=torch.channels_last), [1] * 4, self.padding)
        with products(sign.device, self.mixed):
            seen = self.neighbours(local).permute(0, 2, 3, 1).flatten(1, 2)  # (.., pixels, width)
            layer = torch.addcmul(
                self.context(shared)[:, None], seen, side.mT.to(seen.dtype)
            ).relu_()
            layer = layer + self.mix(layer.flatten(0, 1)).relu_().view_as(layer)
            weight = self.gates.weight + unaided[..., None] * self.unaided_gates
            gates = torch.baddbmm(self.gates.bias, layer, weight.mT).mT

        # The state stays in full precision under autocast, or slow memories would round away.
        gates = gates.to(hidden.dtype, memory_format=torch.contiguous_format, copy=True)
        update, candidate, stay = gates.split(self.channels, 1)
        candidate = F.hardtanh(candidate * side, -BOUND, BOUND)
        hidden = torch.lerp(hidden.flatten(2), candidate, update.sigmoid()).view_as(hidden)
        logits = (GAIN * stay * side).view_as(sign)
        return logits, Memory(hidden, sign, logits.detach().sign(), unaided, memory.step + 1)
