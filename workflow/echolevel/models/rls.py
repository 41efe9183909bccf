"""A recurrent level set: a convolutional GRU driven by curvature and region terms."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from echolevel.models.base import Model, State
from echolevel.models.gru_cell import ConvGRUCell, clock
from echolevel.models.regions import region_means


def curvature(level: Tensor, flat: float) -> tuple[Tensor, Tensor]:
    """Return the curvature of the level lines and the log of the slope to each of four sides.

    ``level`` and the curvature are (batch, rows, columns); the slopes are (4, batch, rows,
    columns) and never under ``flat``. The stencil is Rudin, Osher and Fatemi's, as in the solver:
    one-sided differences towards a neighbour and central ones across.
    """
    along_rows = F.pad(level.diff(dim=-1), (1, 1))
    along_columns = F.pad(level.diff(dim=-2), (0, 0, 1, 1))
    right, left = along_rows[..., 1:], -along_rows[..., :-1]
    down, up = along_columns[..., 1:, :], -along_columns[..., :-1, :]
    horizontal = ((right - left) / 2).square() + flat**2
    vertical = ((down - up) / 2).square() + flat**2
    towards = torch.stack([right, left, down, up])
    squares = towards * towards + torch.stack([vertical, vertical, horizontal, horizontal])
    return (towards * squares.rsqrt()).sum(0), squares.log() / 2


def ratio(value: Tensor, scale: Tensor) -> Tensor:
    """Squash ``value / scale`` into (-1, 1). Levels near a flip span four orders of magnitude."""
    return value / (value.abs() + scale + 1e-6)


class LevelUnit(nn.Module):
    """One gated unit per pixel that adds up a weighted sum of curvature and region contrast."""

    def __init__(self) -> None:
        super().__init__()
        # Any level set moves in proportion to its slope, so the gate starts out that way, and
        # both terms start with the same positive weight. From zeros, training finds no level set.
        self.gate = nn.Parameter(torch.tensor([0.5, 0.5, 0.0, -1.0]))
        self.log_drive = nn.Parameter(torch.full((2,), 0.5).log())

    def forward(
        self, level: Tensor, bend: Tensor, contrast: Tensor, slope: Tensor, least: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the change of the level and the gate. ``slope`` and ``least`` are logarithms."""
        # Sums and not a linear layer, which autocast would round to three digits.
        by_slope, by_least, by_level, bias = self.gate.unbind()
        by_bend, by_contrast = self.log_drive.exp().unbind()
        gate = (by_slope * slope + by_least * least + by_level * level.abs() + bias).sigmoid()
        return gate * (by_bend * bend + by_contrast * contrast), gate


class RecurrentLevelSet(Model):
    """Our reading of the Recurrent Level Set of Le et al. (2018), not a copy of their network.

    As there, a hidden state plays the level set, and its curvature and the two region terms drive
    it through a learned gate. Here the weights are shared by all pixels. A convolutional GRU
    watches that level and the masks that really came, and says which pixels flip next.

    The level starts from M_0 and has the form of the Chan-Vese flow, with learned weights and a
    learned step. That is a strong prior. Without it (``level_set=False``) the GRU gets the
    curvature of the mask instead. ``channels`` and ``width`` size the GRU, and slopes under
    ``flat`` count as none.
    """

    informed = True

    def __init__(
        self,
        size: int,
        *,
        channels: int = 4,
        width: int = 16,
        level_set: bool = True,
        flat: float = 1e-5,
    ) -> None:
        super().__init__()
        if flat < 1e-8:
            raise ValueError(f"flat ({flat}) must be at least 1e-8, or gradients overflow")
        self.flat = flat
        self.unit = LevelUnit() if level_set else None
        self.cell = ConvGRUCell(8 if level_set else 4, 4, channels, width)
        self.head = nn.Linear(width, 3 if level_set else 1)
        with torch.no_grad():
            # An untrained network copies its mask, except where the level has changed sides.
            self.head.weight.mul_(0.1)
            self.head.bias.fill_(0.7)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        signs = 2 * masks - 1  # (batch, time, rows, columns)
        inside, outside = region_means(image, masks)
        contrasts = ((image[:, None] - outside).square() - (image[:, None] - inside).square()) / 4
        gaps = (inside - outside).abs()[..., 0]  # (batch, time, 1)
        if state is None:
            hidden = image.new_zeros(*image.shape, self.cell.channels)
            state = signs[:, 0], hidden, signs[:, 0], image.new_zeros(len(image))
        level, hidden, expected, step = state
        logits = []
        for sign, contrast, gap in zip(
            *(x.unbind(1) for x in (signs, contrasts, gaps)), strict=True
        ):
            # Signed inputs are turned to the pixel's own side, so swapping the regions changes
            # nothing that the GRU sees, and each example also teaches its mirror image.
            inputs = [sign * contrast, 1 - sign * expected]
            evidence = [torch.ones_like(sign)]
            if self.unit is None:
                bend, _ = curvature(sign, self.flat)
                inputs += [sign * bend / 2, sign * contrast / (gap[..., None] + 0.01)]
            else:
                bend, slopes = curvature(level, self.flat)
                slope, least = slopes.mean(0), slopes.amin(0)
                change, gate = self.unit(level, bend, contrast, slope, least)
                level = level + change
                depth, gain = sign * level, sign * change
                distance = ratio(depth, slope.exp())
                inputs += [sign * bend / 2, slope / 3 + 1.5, least / 3 + 1.5, distance]
                inputs += [ratio(depth, gain.abs()), ratio(gain, depth.abs())]
                evidence += [distance, ratio(depth, gate)]
            context = torch.cat([clock(step), gap], -1)
            layer, hidden = self.cell(torch.stack(inputs, -1), context, hidden)
            trust = self.head(layer).unbind(-1)  # how far each piece of evidence counts here
            logit = 4 * sign * sum(w * x for w, x in zip(trust, evidence, strict=True))
            logits.append(logit)
            expected, step = (logit / 2).tanh(), step + 1
        return torch.stack(logits, 1), (level, hidden, expected, step)
