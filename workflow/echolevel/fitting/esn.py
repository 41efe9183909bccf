"""``fitted_esn``: a level set that a fixed random reservoir evolves, with a readout for each step.

The reservoir is convolutional, and runs at five scales. Only the logistic readouts are fitted, one
after the other, each on the level sets that the earlier ones have made of distorted crops.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.fitting.budget import Budget
from echolevel.fitting.crops import Batch, Crops
from echolevel.fitting.region_terms import RegionTerms, opponent
from echolevel.fitting.saved import Predictor, Weights
from echolevel.fitting.tiles import tiled
from echolevel.fitting.view import FRAME
from echolevel.models.logistic import Block, fit_logistic

SCALES, UNITS, STEPS, INPUTS = 5, 16, 5, 14
LEAK, RIDGE = 0.7, 3.0
BATCH, PIXELS = 8, 400  # crops in a batch, and examples for the readout from each crop
BATCHES_PER_SECOND, MOST_BATCHES = 6, 60


def position(colour: Tensor, view: View) -> Tensor:
    """Four planes: the two coordinates, and their distances from the centre. Zeros in a field."""
    axes = (torch.linspace(-1, 1, extent) for extent in colour.shape[2:])
    planes = torch.stack(torch.meshgrid(*axes, indexing="ij")) * view.whole_frame
    return torch.cat([planes, planes.abs()]).expand(len(colour), -1, -1, -1)


class Evolution:
    """The reservoir's state and the level set, for one batch of images."""

    def __init__(self, weights: dict[str, Tensor], view: View, colour: Tensor) -> None:
        self.weights, self.regions = weights, RegionTerms(colour)
        # In a scene, colour says little beside edges and the regions' own statistics.
        gain = torch.tensor([1.0, 3, 3])[:, None, None] * (0.3 if view.whole_frame else 1)
        edges = (4 * slope.abs().mean(1, True) for slope in torch.gradient(colour, dim=(2, 3)))
        self.fixed = torch.cat([opponent(colour) * gain, *edges, position(colour, view)], 1)
        self.phi = torch.zeros_like(colour[:, :1])
        self.states: list[Tensor] = []

    def advance(self) -> list[Tensor]:
        """Update the states. Return what the readout sees, each part at its own scale."""
        inside, regions, states = self.phi.sigmoid(), self.regions, []
        forces = (regions.local_force(inside, cell) for cell in (2, 4, 16))
        terms = [2 * inside - 1, regions.histogram_ratio(inside), *forces]
        inputs = x = torch.cat([self.fixed, *terms], 1).contiguous(
            memory_format=torch.channels_last
        )
        for scale in range(SCALES):
            w_in, w, bias = (self.weights[name][scale] for name in ("input", "recurrent", "bias"))
            x = functional.avg_pool2d(x, 2) if scale else x
            drive = functional.conv2d(x, w_in, bias, padding=1)
            if self.states:
                drive += functional.conv2d(self.states[scale], w, padding=1)
            states.append(
                self.states[scale].lerp(drive.tanh(), LEAK) if self.states else drive.tanh()
            )
        self.states = states
        return [inputs, self.phi / 4, torch.ones_like(self.phi), *states]

    def read(self, parts: list[Tensor], readout: Tensor) -> Tensor:
        """The readout is linear, so each part is read at its own scale and then enlarged."""
        pieces = readout.split([part.shape[1] for part in parts])
        logits = [
            functional.conv2d(x, w.view(1, -1, 1, 1)) for x, w in zip(parts, pieces, strict=True)
        ]
        size = self.phi.shape[2:]
        self.phi = torch.stack(
            [functional.interpolate(x, size, mode="bilinear") for x in logits]
        ).sum(0)
        return self.phi


def _reservoir() -> dict[str, Tensor]:
    w_in = 0.7 * torch.randn(SCALES, UNITS, INPUTS, 3, 3) / (9 * INPUTS) ** 0.5
    w_in[..., 1, 1] += torch.randn(SCALES, UNITS, INPUTS) / INPUTS**0.5
    w = 0.5 * torch.randn(SCALES, UNITS, UNITS, 3, 3) / (9 * UNITS) ** 0.5
    return {"input": w_in, "recurrent": w, "bias": 0.5 * torch.randn(SCALES, UNITS)}


def _some_pixels(parts: list[Tensor], batch: Batch) -> Block:
    where = torch.rand(len(batch.target), 1, PIXELS, 2) * 2 - 1
    picked = [
        functional.grid_sample(x, where, "bilinear", "border", False).transpose(0, 1).flatten(1)
        for x in (batch.target, batch.weight, *parts)
    ]
    return Block(torch.cat(picked[2:]).numpy(), picked[0][0].numpy(), picked[1][0].numpy())


def _readout(blocks: list[Block]) -> Tensor:
    count = len(blocks[0].features)
    start, prior = np.zeros(count, np.float32), np.zeros((count, count + 1))
    return torch.from_numpy(fit_logistic(lambda: blocks, start, prior, RIDGE)[0]).float()


def fit(examples: Sequence[Example], view: View, budget: Budget, seed: int) -> Weights:
    torch.manual_seed(seed)
    weights, crops, readouts = _reservoir(), Crops(examples, view, seed), []
    count = int(np.clip(BATCHES_PER_SECOND * budget.seconds, 2, MOST_BATCHES))
    batches = [crops.batch(BATCH, FRAME) for _ in range(count)]
    evolutions = [Evolution(weights, view, batch.colour) for batch in batches]
    for _ in range(STEPS):
        seen = [evolution.advance() for evolution in evolutions]
        readouts.append(_readout(list(map(_some_pixels, seen, batches))))
        for evolution in evolutions:
            evolution.read(seen.pop(0), readouts[-1])
    return {name: w.numpy() for name, w in (weights | {"readouts": torch.stack(readouts)}).items()}


def load(weights: Weights, view: View) -> Predictor:
    tensors = {
        name: torch.tensor(weights[name]) for name in ("input", "recurrent", "bias", "readouts")
    }

    def level_sets(colour: Tensor) -> list[Tensor]:
        evolution = Evolution(tensors, view, colour)
        return [evolution.read(evolution.advance(), readout) for readout in tensors["readouts"]]

    return tiled(level_sets, view)
