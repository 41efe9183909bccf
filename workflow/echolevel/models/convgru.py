"""A small recurrent network that keeps its state at full resolution."""

import torch
from torch import Tensor, nn

from echolevel.models.base import Model, State
from echolevel.models.gru_cell import ConvGRUCell, clock


class ConvGRU(Model):
    """A convolutional GRU that gets only the image and the masks.

    ``channels`` is the size of each pixel's state and ``width`` that of the layer before the
    gates. With ``pooling``, the state's mean over the image is fed back to every pixel: which
    region ends as foreground depends on the whole image, and no 3x3 window can tell.
    """

    def __init__(
        self, size: int, *, channels: int = 8, width: int = 16, pooling: bool = True
    ) -> None:
        super().__init__()
        self.pooling = pooling
        self.cell = ConvGRUCell(3, 3 + channels * pooling, channels, width)
        self.head = nn.Linear(width, 1)
        nn.init.ones_(self.head.bias)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        signs = 2 * masks - 1  # (batch, time, rows, columns)
        if state is None:
            hidden = image.new_zeros(*image.shape, self.cell.channels)
            state = hidden, signs[:, 0], image.new_zeros(len(image))
        hidden, previous, step = state
        logits = []
        for sign in signs.unbind(1):
            context = clock(step)
            if self.pooling:
                context = torch.cat([context, 4 * hidden.mean((1, 2))], -1)
            inputs = torch.stack([image, sign, sign - previous], -1)
            layer, hidden = self.cell(inputs, context, hidden)
            # The head gives the odds that a pixel stays, so an untrained network starts as a copy.
            logits.append(4 * sign * self.head(layer)[..., 0])
            previous, step = sign, step + 1
        return torch.stack(logits, 1), (hidden, previous, step)
