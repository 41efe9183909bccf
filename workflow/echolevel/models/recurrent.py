"""Figure 14's network: the encoder, a recurrent layer and the head."""

from typing import Any

import torch
from torch import Tensor, nn

from echolevel.config.options import CellOptions, CESNOptions, RecurrentOptions
from echolevel.models.base import Model, State
from echolevel.models.encoder import Encoder
from echolevel.models.layers import Head
from echolevel.models.precision import products
from echolevel.models.spatial_head import SpatialHead

RESET = 1 / 16  # the chance that a training window starts at zero, as a sequence does


class _WindowGradient(torch.autograd.Function):
    """The recurrent bias, once per step, standing in for the recurrent weights in autograd.

    It is added to each step's product h W^T, so it receives that product's gradient. The weights'
    gradient is then one large product per window instead of a small one and a sum per step.
    """

    @staticmethod
    def forward(
        ctx: Any, weight: Tensor, bias: Tensor, like: Tensor, hiddens: list[Tensor]
    ) -> Tensor:
        ctx.hiddens = hiddens
        return bias.to(like.dtype).expand_as(like).clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        gradient = gradient.flatten(0, 1)
        return gradient.T @ torch.cat(ctx.hiddens), gradient.sum(0), None, None


class Cell(nn.Module):
    """A dense recurrent layer. A subclass gives its number of gates and its ``step``."""

    gates = 1
    parts = 1  # tensors in the state, the hidden one first

    def __init__(self, inputs: int, options: CellOptions) -> None:
        super().__init__()
        units = options.units
        self.input = nn.Linear(inputs, self.gates * units)
        self.hidden = nn.Linear(units, self.gates * units)
        for parameter in self.input.parameters():
            nn.init.uniform_(parameter, -(units**-0.5), units**-0.5)

    def step(self, x: Tensor, h: Tensor, state: State) -> State:
        """The next state, from the projections of the input and of the last hidden state."""
        raise NotImplementedError

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        projected = self.input(x.transpose(0, 1))  # (T, B, gates * units)
        if state is None:
            state = (torch.zeros(len(x), self.hidden.in_features, device=x.device),) * self.parts
        hiddens: list[Tensor] = []
        weight = self.hidden.weight
        biases = _WindowGradient.apply(weight, self.hidden.bias, projected.detach(), hiddens)
        weight = weight.detach().to(projected.dtype).T
        outputs = []
        for x_t, bias in zip(projected, biases, strict=True):
            hidden = state[0].to(projected.dtype)
            hiddens.append(hidden.detach())
            state = self.step(x_t, torch.addmm(bias, hidden, weight), state)
            outputs.append(state[0])
        return torch.stack(outputs, 1), state


class RecurrentNetwork(Model):
    """A subclass names its ``cell``, which is built from the number of inputs and the options."""

    capturable = True
    learns_from_windows = True
    cell: type[nn.Module]

    def __init__(self, size: int, options: RecurrentOptions | CESNOptions) -> None:
        super().__init__()
        self.mixed_precision = options.mixed_precision
        self.encoder = Encoder(size, options.dropout, options.mask_input)
        self.recurrent = self.cell(self.encoder.features, options)
        self.spatial = options.head == "spatial"
        units = options.units
        self.head = SpatialHead(units) if self.spatial else Head(units, options.dense, size)

    def window_state(self, past: Tensor, previous: State) -> State:
        """A trained cell goes on from the unrelated window before it. A reservoir starts at zero.

        A cell that starts every short window at zero never learns to forget. Its state then drifts
        over a whole sequence, and its scores fall as training goes on.
        """
        if not isinstance(cell := self.recurrent, Cell):
            return ()
        if not previous:
            return past.new_zeros(cell.parts, len(past), cell.hidden.in_features).unbind()
        kept = torch.rand(len(past), 1, device=past.device) > RESET
        return tuple(part * kept for part in previous)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        with products(image.device, self.mixed_precision):
            features = self.encoder(image, masks)
            hidden, after = self.recurrent(features, state)  # (B, T, units)
            logits = self.head(hidden, features, masks) if self.spatial else self.head(hidden)
            return logits.float(), after
