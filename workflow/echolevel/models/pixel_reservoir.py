"""The fixed half of the local echo state network: leaky units at every pixel, and their inputs."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from echolevel.config.options import LocalESNOptions
from echolevel.models.base import State
from echolevel.models.regions import region_means, unit_range

INPUTS = 6
GOLDEN = (math.sqrt(5) - 1) / 2
SQUASH = 3  # the readout sees x / (|x| + SQUASH): flips happen where the units are near zero
WEAKEST = 0.4  # the least coupling, as a share of the greatest
CLOCK_STEPS = 30  # the time constant of the clock that the readout sees


def _log_range(low: float, high: float, position: Tensor) -> Tensor:
    return low * (high / low) ** position


def _neighbours(sign: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean of each pixel's four side neighbours, and of its four corner neighbours."""
    p = pad(sign, (1, 1, 1, 1), mode="replicate")
    across = p[:, :, 2:] + p[:, :, :-2]
    sides = across[:, 1:-1] + p[:, 2:, 1:-1] + p[:, :-2, 1:-1]
    return sides / 4, (across[:, 2:] + across[:, :-2]) / 4


def roughness(x: Tensor, pixels: Tensor) -> Tensor:
    """Return the sum of each unit's four distances to its neighbours, each cut at 1."""
    height, width = x.shape[1:3]
    row, column, flat = pixels // width % height, pixels % width, x.flatten(0, 2).contiguous()
    moves = [
        width * (row < height - 1),
        -width * (row > 0),
        1 * (column < width - 1),
        -1 * (column > 0),
    ]
    around = flat.index_select(0, (pixels + torch.stack(moves)).flatten()).view(4, -1, x.shape[3])
    return around.sub_(flat.index_select(0, pixels)).abs_().clamp_(max=1).sum(0)


class PixelReservoir(nn.Module):
    """The same random units at every pixel."""

    def __init__(self, options: LocalESNOptions) -> None:
        super().__init__()
        self.informed, units, min_leak = options.informed, options.units, options.min_leak
        self.width = units + (11 if self.informed else 10) + math.ceil(units / 2)
        # Each input has a few units only. Independent draws would leave gaps among their time
        # scales and gains, so both are spread evenly from a random offset.
        source, rank = torch.arange(units) % INPUTS, torch.arange(units) // INPUTS
        offset = torch.rand(2, INPUTS)[:, source]
        slowness = (rank + offset[0]) / source.bincount()[source]
        strength = (rank * GOLDEN + offset[1]) % 1
        # Slow units add up evidence from the image; fast ones follow the mask's recent moves.
        slow = source < INPUTS // 2
        fast_leak = _log_range(1, min_leak, slowness)
        fast_gain = _log_range(0.8, 27, strength)
        slow_leak = _log_range(max(0.1, min_leak), min_leak, slowness)
        weight = torch.where(slow, _log_range(0.07, 0.5, strength), fast_leak * fast_gain)
        self.leak = nn.Buffer(torch.where(slow, slow_leak, fast_leak))
        self.input_weights = nn.Buffer(weight * (source == torch.arange(INPUTS)[:, None]))
        self.start = nn.Buffer(torch.where(slow, 15, 0.75 * fast_gain) * torch.rand(units))
        self.coupling = nn.Buffer(options.coupling * _log_range(WEAKEST, 1, torch.rand(units)))

    def forward(
        self, image: Tensor, mask: Tensor, state: State | None
    ) -> tuple[Tensor, Tensor, State]:
        """Take in one mask. Return its contour pixels' flat indices, their views, and the state.

        A view is what the readout sees of one pixel: ``width`` numbers. The state is the units
        (batch, height, width, units), the mask's signs, the number of masks seen, and the sum of
        the gaps between the regions' means, the last two (batch, 1, 1).
        """
        image, sign = 4 * unit_range(image), 2 * mask - 1
        if state is None:
            zero = sign.new_zeros(len(sign), 1, 1)
            state = (sign[..., None] * self.start, sign, zero, zero)
        x, before, steps, gaps = state
        sides, corners = (mean * sign for mean in _neighbours(sign))
        contour = sides < 1
        frame = torch.ones_like(sign)
        frame[:, 1:-1, 1:-1] = 0
        change = sign - before
        direct = [corners, frame, (-steps / CLOCK_STEPS).exp()]
        if self.informed:
            inside, outside = (mean[:, 0] for mean in region_means(image, mask[:, None]))
            gap, level = inside - outside, image - (inside + outside) / 2
            # The first gap is tiny, yet its sign decides which region ends as foreground. A few
            # sampled flips could overturn the present gap, but not the sum of all of them.
            gaps = gaps + gap
            contrast, lean = gap * level, level * gaps.sign()
            inputs = [contrast, contrast, lean, sign, change, contrast * contour]
            direct += [contrast * sign, lean * sign, gap.abs(), (gap.abs() + 1e-3).log()]
        else:
            inputs = [image, image * sign, image * contour, sign, change, image * change]
            direct += [image * sign, image, sign]
        x = self._advance(x, torch.stack(inputs, 1))

        pixels = contour.flatten().nonzero()[:, 0]
        seen = torch.stack(torch.broadcast_tensors(sign, sides, *direct)).flatten(1)
        seen = seen.index_select(1, pixels).T
        # Times the pixel's sign, a unit says "stay" or "flip" in the same way on both sides.
        units = x.flatten(0, 2).index_select(0, pixels).mul_(seen[:, :1])
        units /= units.abs().add_(SQUASH)
        agreeing = [(seen[:, 1:2] > cut).to(x.dtype) for cut in (-0.75, -0.25, 0.25)]
        view = torch.cat([units, seen[:, 1:], *agreeing, roughness(x[..., ::2], pixels)], 1)
        return pixels, view, (x, sign, steps + 1, gaps)

    def _advance(self, x: Tensor, inputs: Tensor) -> Tensor:
        """Leak each unit toward its input, then diffuse it to its four neighbours."""
        new = torch.empty_like(x)
        keep = 1 - self.leak
        # One image's units fit in a processor's cache; a GPU wants all the images at once.
        count = len(x) if x.is_cuda else 1
        for old, out, u in zip(x.split(count), new.split(count), inputs.split(count), strict=True):
            torch.mul(old, keep, out=out)
            out.flatten(0, 2).addmm_(u.transpose(0, 1).flatten(1).T, self.input_weights)
            # The flux is clipped, so a unit smooths small differences and keeps large ones.
            down, across = (out.diff(dim=axis).clamp_(-1, 1) for axis in (1, 2))
            out[:, :-1].addcmul_(down, self.coupling)
            out[:, 1:].addcmul_(down, self.coupling, value=-1)
            out[:, :, :-1].addcmul_(across, self.coupling)
            out[:, :, 1:].addcmul_(across, self.coupling, value=-1)
        return new
