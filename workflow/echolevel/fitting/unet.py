"""A small U-Net: the peer of the recurrent level set, and also its first step."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.fitting import network
from echolevel.fitting.budget import Budget
from echolevel.fitting.saved import Predictor, Weights

WIDTHS = (16, 24, 32, 48, 64)  # channels at half the image's side, at a quarter, and so on
#: Updates in a second of the budget, for whole frames and for fields.
RATE = {True: 56, False: 90}


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    def __init__(self, view: View) -> None:
        super().__init__()
        widths = WIDTHS if view.whole_frame else WIDTHS[:-1]
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(a, b, 4 if a == 3 else 3, stride=2), _convolution(b, b))
            for a, b in pairwise((3, *widths))
        )
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1, bias=False) for a, b in pairwise(widths))
        self.up = nn.ModuleList(_convolution(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 4, 3, padding=1)  # a logit for each of 2x2 pixels

    def features(self, colour: Tensor) -> Tensor:
        """(batch, 16, height / 2, width / 2), before the last convolution of the way up."""
        skips = [colour]
        for down in self.down:
            skips.append(down(skips[-1]))
        x = skips.pop()
        for level in reversed(range(len(self.up))):
            x = skips.pop() + functional.interpolate(self.narrow[level](x), scale_factor=2.0)
            x = self.up[level](x) if level else x
        return x

    def forward(self, colour: Tensor) -> list[Tensor]:
        return [functional.pixel_shuffle(self.head(self.up[0](self.features(colour))), 2).float()]


def fit(examples: Sequence[Example], view: View, budget: Budget, seed: int) -> Weights:
    return network.train(UNet, RATE[view.whole_frame], examples, view, budget, seed)


def load(weights: Weights, view: View) -> Predictor:
    return network.load(UNet, weights, view)
