"""A recurrent level set: a convolutional GRU driven by curvature and region terms."""

import torch
from torch import Tensor
from torch.nn import functional as F

from echolevel.config.options import RLSOptions
from echolevel.models.base import Model, State
from echolevel.models.gru_cell import ConvGRUCell, Memory, magnitude
from echolevel.models.regions import region_means, unit_range

FLAT = 0.02  # slopes well under this have no direction, and so no curvature
LEAK = 0.15  # of the running contrast


def curvature(level: Tensor) -> Tensor:
    """Return div(grad / |grad|) of (batch, channels, rows, columns): 1/r on a circle in a bowl.

    The unit normals are taken at the corners between pixels, so no direction is favoured.
    """
    padded = F.pad(level, (1, 1, 1, 1), mode="replicate")
    falling, rising = _diagonal_differences(padded, padded)
    scale = torch.addcmul(falling.square() + FLAT**2 / 2, rising, rising).rsqrt()
    return torch.add(*_diagonal_differences(falling * scale, rising * scale)) * 0.5**0.5


def _diagonal_differences(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Across each 2x2 block: of ``first`` down to the right, and of ``second`` down to the left."""
    return first[..., 1:, 1:] - first[..., :-1, :-1], second[..., 1:, :-1] - second[..., :-1, 1:]


class RecurrentLevelSet(Model):
    """Our reading of the Recurrent Level Set of Le et al. (2018), not a copy of their network.

    As there, the curvature of the hidden state and the region terms are inputs to a GRU's gates.
    Here the weights are shared by all pixels, and the regions are those of the mask that the
    model is fed. Nothing tells the gates how to combine the terms: they start at random.
    """

    informed = True
    capturable = True

    def __init__(self, size: int, options: RLSOptions) -> None:
        super().__init__()
        self.hidden_curvature = options.hidden_curvature
        # 5 inputs, the cell's own 2 and 9 state channels make the 16 that a CPU convolves at once.
        self.cell = ConvGRUCell(5, 2, options)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        signs = 2 * masks - 1  # (batch, time, rows, columns)
        if state is None:
            first = signs[:, :1]
            state = unit_range(image), torch.zeros_like(first), *self.cell.start(first)
        image, running, memory = state[0], state[1], Memory(*state[2:])
        inside, outside = region_means(image, masks)
        # Half of (I - c2)^2 - (I - c1)^2, factored so that a tiny gap does not cancel.
        contrasts = (inside - outside) * (image[:, None] - (inside + outside) / 2)
        gaps = (inside - outside).abs()  # (batch, time, 1, 1)
        logits = []
        frames = (x.split(1, 1) for x in (signs, contrasts, gaps))
        for sign, contrast, gap in zip(*frames, strict=True):
            running = torch.lerp(running, contrast, LEAK)
            inputs = [
                curvature(memory.hidden[:, :1] if self.hidden_curvature else sign),
                2 * running / (running.abs() + 0.01),
                # The gap grows a hundredfold, and its sign under M_0 decides which region ends
                # as foreground. So the contrast comes raw, half normalised and normalised.
                16 * contrast,
                contrast * (4 / (gap + 0.02)),
                contrast * (3 / (gap + 1e-4)),
            ]
            context = [4 * gap.flatten(1), magnitude(gap.flatten(1))]
            logit, memory = self.cell(sign, inputs, context, memory)
            logits.append(logit)
        return torch.cat(logits, 1), (image, running, *memory)
