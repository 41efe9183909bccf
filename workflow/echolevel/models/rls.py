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
FIRST_WEIGHT = 100  # of the gap under M_0 against the present one, when the polarity is held
DECISIVE = 0.03  # a gap between the regions' means that a few stray pixels cannot make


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

    The polarity is which region is the brighter. The solver nearly always keeps that of M_0, even
    where the gap is so small that one wrong pixel reverses it, and a roll-out that follows that
    pixel ends with its regions swapped. So, with ``hold_polarity``, the region terms keep their
    first sign until the mask shows a clearly larger gap the other way.
    """

    informed = True
    capturable = True

    def __init__(self, size: int, options: RLSOptions) -> None:
        super().__init__()
        self.hidden_curvature, self.hold_polarity = options.hidden_curvature, options.hold_polarity
        # 5 inputs, the cell's own 2 and 9 state channels make the 16 that a CPU convolves at once.
        self.cell = ConvGRUCell(5, 2, options)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        signs = 2 * masks - 1  # (batch, time, rows, columns)
        image = unit_range(image) if state is None else state[0]
        inside, outside = region_means(image, masks)
        lead = inside - outside  # (batch, time, 1, 1)
        if state is None:
            first = signs[:, :1]
            held = (FIRST_WEIGHT * lead[:, :1]).clamp(-DECISIVE, DECISIVE)
            state = image, held, torch.zeros_like(first), *self.cell.start(first)
        held, running, memory = state[1], state[2], Memory(*state[3:])
        gaps = lead.abs()
        if self.hold_polarity:
            lead = gaps.copysign(lead + held)
        # Half of (I - c2)^2 - (I - c1)^2, factored so that a tiny gap does not cancel.
        contrasts = lead * (image[:, None] - (inside + outside) / 2)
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
        return torch.cat(logits, 1), (image, held, running, *memory)
