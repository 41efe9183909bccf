"""A small recurrent network that keeps its state at full resolution."""

import torch
from torch import Tensor
from torch.nn import functional as F

from echolevel.config.options import ConvGRUOptions
from echolevel.models.base import Model, State
from echolevel.models.gru_cell import ConvGRUCell, Memory, magnitude
from echolevel.models.regions import unit_range

POOLED = 2  # channels whose mean over the image is fed back


class ConvGRU(Model):
    """A convolutional GRU that gets only the image and the masks.

    Which region ends as foreground depends on the whole image, and no 3x3 window can tell. So, with
    ``pooling``, the means of two learnt channels scale the image that every pixel sees.
    """

    capturable = True

    def __init__(self, size: int, options: ConvGRUOptions) -> None:
        super().__init__()
        self.pooling = options.pooling
        pooled = POOLED * options.pooling
        self.cell = ConvGRUCell(1 + pooled, pooled, options)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        image = 4 * unit_range(image)[:, None]
        signs = 2 * masks - 1  # (batch, time, rows, columns)
        memory = self.cell.start(signs[:, :1]) if state is None else Memory(*state)
        logits = []
        for sign in signs.split(1, 1):
            inputs, context = [sign * image], []
            if self.pooling:
                mean = memory.hidden[:, -POOLED:].mean((2, 3), keepdim=True)
                # Means are tiny under a checkerboard, so sign and magnitude are separate inputs.
                inputs.append(image * F.softsign(100 * mean))
                context.append(magnitude(mean.abs().flatten(1)))
            logit, memory = self.cell(sign, inputs, context, memory)
            logits.append(logit)
        return torch.cat(logits, 1), tuple(memory)
