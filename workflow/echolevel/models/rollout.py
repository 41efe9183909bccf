"""Closing the loop: a model fed its own masks."""

from collections.abc import Iterator

import torch
from torch import Tensor

from echolevel.models.base import Model, State


class Decoder:
    """Turns logits into the next mask, one step after another.

    ``threshold`` keeps the likelier value, so a pixel whose chance of flipping never passes one
    half never flips. ``sample`` draws the flip. ``accumulate:X`` adds up a pixel's chances and
    flips it when they pass X.
    """

    def __init__(self, decoding: str, seed: int = 0) -> None:
        self.kind, _, level = decoding.partition(":")
        self.level = float(level or 0.5)
        self.accumulated: Tensor | float = 0.0
        self.generator = torch.Generator().manual_seed(seed)

    def __call__(self, logits: Tensor, mask: Tensor) -> Tensor:
        if self.kind == "threshold":
            return (logits > 0).to(mask.dtype)
        chance = (logits.detach().float().sigmoid() - mask).abs()
        if self.kind == "sample":
            # One draw serves the whole batch: an image's result must not depend on its batch.
            flip = chance > torch.rand(mask.shape[-2:], generator=self.generator).to(mask.device)
        else:
            accumulated = self.accumulated + chance
            flip = accumulated > self.level
            self.accumulated = accumulated.masked_fill_(flip, 0)
        return torch.where(flip, 1 - mask, mask)


def roll_out(
    model: Model,
    image: Tensor,
    start: Tensor,
    steps: int,
    decoding: str,
    state: State | None = None,
) -> Iterator[Tensor]:
    """Yield M_1 to M_steps, each (batch, height, width), from the image and M_0 alone.

    To go on from a later mask, give it as ``start``, with the ``state`` from those before it.
    """
    decode = Decoder(decoding)
    mask = start
    for _ in range(steps):
        logits, state = model(image, mask[:, None], state)
        mask = decode(logits[:, 0], mask)
        yield mask
