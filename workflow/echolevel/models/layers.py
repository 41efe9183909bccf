"""Layers that the thesis's networks share."""

import numpy as np
import torch
from torch import Tensor, nn

DISTANCE_LIMIT = 8


class RectifiedDropout(nn.Module):
    """ReLU, then dropout, in place. The chance of dropping is rounded to 1/256.

    Survivors are not scaled up here: the next layer multiplies its few weights by ``gain``.
    """

    def __init__(self, chance: float) -> None:
        super().__init__()
        self.cut = min(round(chance * 256), 255)

    @property
    def gain(self) -> float:
        return 256 / (256 - self.cut) if self.training else 1.0

    def keep(self, x: Tensor) -> Tensor:
        """Which entries of the channels-last ``x`` survive."""
        batch, channels, height, width = x.shape
        shape = (batch, height, width, channels)
        if x.is_cuda:
            noise = torch.randint(256, shape, dtype=torch.uint8, device=x.device)
            return (noise >= self.cut).permute(0, 3, 1, 2)
        # torch draws one number per entry on a CPU; this gets eight entries from each draw.
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(x.numel() // 8 + 1)
        kept = bits.view(np.uint8)[: x.numel()].reshape(shape) >= self.cut
        return torch.from_numpy(kept.view(np.uint8)).permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        if self.training and self.cut:
            # Hidden from autograd: ReLU already passes no gradient where the value is zero.
            x.detach().mul_(self.keep(x))
        return x.relu_()


class PixelZScore(nn.Module):
    """Z-scores each pixel with its own statistics, which training sets and the weights keep."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(size, size))
        self.std = nn.Buffer(torch.ones(size, size))

    def forward(self, image: Tensor) -> Tensor:
        return (image - self.mean) / self.std


def even_pixels(x: Tensor) -> Tensor:
    """All that a convolution with stride 2 and dilation 2 ever reads: one pixel in four."""
    return x[..., ::2, ::2]


def signed_distance(masks: Tensor) -> Tensor:
    """Each pixel's distance to the other region, positive inside, cut at 8 pixels, over 8."""
    limit = DISTANCE_LIMIT
    squared = torch.stack([masks, 1 - masks]) * limit**2
    for _ in range(2):  # the squared distance separates into a pass along each axis
        padded = nn.functional.pad(squared, (limit, limit), value=limit**2)
        for shift in range(-limit, limit + 1):
            moved = padded.narrow(-1, limit + shift, squared.shape[-1])
            squared = torch.minimum(squared, moved + shift**2)
        squared = squared.transpose(-1, -2)
    inside, outside = squared.sqrt()
    return (inside - outside) / limit


def mask_channel(masks: Tensor, mask_input: str) -> Tensor:
    """The even pixels of the masks, as the network is shown them."""
    return even_pixels(signed_distance(masks) if mask_input == "signed_distance" else masks)


class Head(nn.Module):
    """A dense layer, then one output for each pixel."""

    def __init__(self, inputs: int, dense: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.dense = nn.Linear(inputs, dense)
        self.output = nn.Linear(dense, size * size)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.dense(x).relu()).unflatten(-1, (self.size, self.size))
