"""``fitted_rls``: a level set that a trained recurrent cell evolves, from its own region terms."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.fitting import network
from echolevel.fitting.budget import Budget
from echolevel.fitting.region_terms import RegionTerms
from echolevel.fitting.saved import Predictor, Weights
from echolevel.fitting.unet import WIDTHS, UNet

STEPS = 2
#: Updates in a second of the budget, for whole frames and for fields.
RATE = {True: 34, False: 56}


class RecurrentLevelSet(UNet):
    """The U-Net's features give the first level set, and then drive the cell at every step."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        width = WIDTHS[0]
        self.up[0] = nn.Identity()  # the cell takes its place
        self.start = nn.Conv2d(width, 4, 3, padding=1)
        self.from_terms = nn.Conv2d(4 * 4, width, 3, padding=1, bias=False)
        self.from_state = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for _ in range(STEPS))

    def forward(self, colour: Tensor) -> list[Tensor]:
        features, regions, state = self.features(colour), RegionTerms(colour), None
        level_sets = [functional.pixel_shuffle(self.start(features.relu()), 2).float()]
        for norm in self.norms:
            drive = features + self.from_terms(_terms(regions, level_sets[-1]))
            state = norm(drive if state is None else drive + self.from_state(state)).relu()
            level_sets.append(level_sets[-1] + functional.pixel_shuffle(self.head(state), 2))
        return level_sets


@torch.no_grad()
def _terms(regions: RegionTerms, phi: Tensor) -> Tensor:
    """The mask and three region terms, with each 2x2 pixels as channels."""
    inside = phi.sigmoid()
    forces = (regions.local_force(inside, cell) for cell in (4, 16))
    terms = torch.cat([2 * inside - 1, regions.histogram_ratio(inside), *forces], 1)
    return functional.pixel_unshuffle(terms, 2).contiguous(memory_format=torch.channels_last)


def fit(examples: Sequence[Example], view: View, budget: Budget, seed: int) -> Weights:
    return network.train(RecurrentLevelSet, RATE[view.whole_frame], examples, view, budget, seed)


def load(weights: Weights, view: View) -> Predictor:
    return network.load(RecurrentLevelSet, weights, view)
