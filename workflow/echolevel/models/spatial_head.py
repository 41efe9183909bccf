"""The spatial head of the author's follow-up, for the thesis's recurrent networks."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

GRID = 8  # the side of the grid that the recurrent state becomes
CHANNELS = 16  # that the state and the encoder each give to the grid
ENCODER_CHANNELS = 128
MASK_GAIN = 4.0  # flips are rare, so the mask's share of a logit must be large after few updates


class SpatialHead(nn.Module):
    """The state becomes a grid, is joined by the encoder's last feature map, and is enlarged.

    The last convolution also sees the mask that the network was fed. It is held as two parts,
    ``output`` on the enlarged grid and ``skip`` on the mask, whose results are added.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.grid = nn.Linear(inputs, GRID * GRID * CHANNELS)
        self.features = nn.Conv2d(ENCODER_CHANNELS, CHANNELS, 1)
        self.enlarge = nn.Sequential(
            nn.ConvTranspose2d(2 * CHANNELS, CHANNELS, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(CHANNELS, CHANNELS, 2, stride=2),
            nn.ReLU(inplace=True),
        )
        self.output = nn.ConvTranspose2d(CHANNELS, 1, 2, stride=2)
        self.skip = nn.Conv2d(1, 1, 3, padding=1, bias=False)
        with torch.no_grad():  # an untrained network copies its mask
            nn.init.dirac_(self.skip.weight)

    def forward(self, hidden: Tensor, features: Tensor, masks: Tensor) -> Tensor:
        side = math.isqrt(features.shape[-1] // ENCODER_CHANNELS)
        encoded = self.features(features.reshape(-1, ENCODER_CHANNELS, side, side))
        grid = self.grid(hidden).reshape(-1, GRID, GRID, CHANNELS).permute(0, 3, 1, 2)
        joined = torch.cat([grid, interpolate(encoded, GRID, mode="bilinear")], 1).relu()
        field = self.output(self.enlarge(joined.contiguous(memory_format=torch.channels_last)))
        field = interpolate(field, masks.shape[-2:], mode="bilinear")
        signs = MASK_GAIN * (2 * masks.flatten(0, 1)[:, None] - 1)
        return (field + self.skip(signs)).view_as(masks)
