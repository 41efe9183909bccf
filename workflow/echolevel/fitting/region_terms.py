"""What a level set's own regions say about each pixel. Positive values speak for the inside."""

import torch
from torch import Tensor
from torch.nn import functional

GREYS, TINTS = 10, 6  # a histogram's bins along the grey axis, and along each of two of colour


def opponent(colour: Tensor) -> Tensor:
    """Grey, and how far red and blue lie above it."""
    grey = colour.mean(1, keepdim=True)
    return torch.cat([grey, colour[:, :1] - grey, colour[:, 2:] - grey], 1)


class RegionTerms:
    """For images of (batch, 3, height, width), whose sides are multiples of 16.

    ``inside`` is always (batch, 1, height, width): each pixel's chance of being object.
    """

    def __init__(self, colour: Tensor) -> None:
        self.colour = colour.contiguous()
        grey, red, blue = (
            ((plane + reach) * (count / 2 / reach)).clamp(0, count - 1).long().flatten(1)
            for plane, reach, count in zip(
                opponent(self.colour).unbind(1), (2.5, 0.6, 0.6), (GREYS, TINTS, TINTS), strict=True
            )
        )
        self.bins = (grey * TINTS + red) * TINTS + blue

    def histogram_ratio(self, inside: Tensor) -> Tensor:
        """Half the log ratio of a pixel's colour in the histograms of the two regions."""
        shares = []
        for weights in (inside.flatten(1), 1 - inside.flatten(1)):
            counts = weights.new_zeros(len(weights), GREYS * TINTS**2)
            counts.scatter_add_(1, self.bins, weights)
            shares.append(counts / counts.sum(1, keepdim=True).clamp(min=1) + 1e-3)
        return ((shares[0] / shares[1]).log() / 2).gather(1, self.bins).view_as(inside)

    def local_force(self, inside: Tensor, cell: int) -> Tensor:
        """Chan-Vese's region force, from the means within 3x3 cells of ``cell`` pixels.

        It is 1 at the inside's mean colour and -1 at the outside's, unless those nearly agree.
        """
        within, area, whole = (
            functional.avg_pool2d(functional.avg_pool2d(x, cell), 3, 1, 1, count_include_pad=False)
            for x in (self.colour * inside, inside, self.colour)
        )
        c1 = (within + 0.01 * whole) / (area + 0.01)
        c2 = (whole - within + 0.01 * whole) / (1.01 - area)
        slope = (c1 - c2) / ((c1 - c2).square().sum(1, keepdim=True) + 0.1)
        offset = (slope * (c1 + c2)).sum(1, keepdim=True)
        line = functional.interpolate(
            torch.cat([2 * slope, offset], 1), inside.shape[2:], mode="bilinear"
        )
        return ((line[:, :3] * self.colour).sum(1, keepdim=True) - line[:, 3:]).clamp(-3, 3)
