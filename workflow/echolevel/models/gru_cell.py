"""The convolutional GRU cell that ``convgru`` and ``rls`` share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def clock(step: Tensor) -> Tensor:
    """Encode the step number, (batch,), as (batch, 3) values that stay bounded for ever."""
    return torch.stack([2 * torch.exp(-step / span) - 1 for span in (10, 30, 90)], -1)


class ConvGRUCell(nn.Module):
    """A GRU at every pixel, whose gates read a 3x3 neighbourhood through one hidden layer.

    All gates share that one convolution, which is most of the cost. Channels come last because
    a CPU convolves few channels fastest that way, and a 1x1 convolution is then a plain product.
    """

    def __init__(self, inputs: int, context: int, channels: int, width: int) -> None:
        super().__init__()
        if channels < 1 or width < 1:
            raise ValueError(f"channels ({channels}) and width ({width}) must be at least 1")
        self.channels = channels
        self.neighbours = nn.Conv2d(inputs + channels, width, 3, padding=1, bias=False)
        self.context = nn.Linear(context, width)
        self.mix = nn.Linear(width, width)
        self.update = nn.Linear(width, channels)
        self.reset = nn.Linear(width, channels)
        self.candidate = nn.Linear(width, channels)
        with torch.no_grad():
            # Memories of 1 to 30 steps from the start: short windows teach long ones slowly.
            self.update.bias.copy_(torch.linspace(-3.5, 1.0, channels))

    def forward(self, inputs: Tensor, context: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Return the hidden layer, (batch, rows, columns, width), and the next state.

        ``inputs`` and ``hidden`` are (batch, rows, columns, features). ``context`` is (batch,
        features) and holds what is the same at every pixel.
        """
        both = torch.cat([inputs, hidden], -1).permute(0, 3, 1, 2)
        layer = self.neighbours(both).permute(0, 2, 3, 1)  # (batch, rows, columns, width)
        layer = F.relu(layer + self.context(context)[:, None, None])
        layer = layer + F.relu(self.mix(layer))
        # The state stays in full precision under autocast, or slow memories would round away.
        update = self.update(layer).to(hidden.dtype).sigmoid()
        candidate = torch.addcmul(self.candidate(layer), self.reset(layer).sigmoid(), hidden).tanh()
        return layer, torch.lerp(hidden, candidate, update)
