"""Predictors that learn nothing, and that a model has to beat."""

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, interpolate, pad

from echolevel.models.base import Model, State
from echolevel.models.regions import region_means

SURE = 20.0


class WhiteNoise(Model):
    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        return torch.rand_like(masks).logit(), ()


class Copy(Model):
    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        return SURE * (2 * masks - 1), ()


class AllForeground(Model):
    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        return torch.full_like(masks, SURE), ()


class Threshold(Model):
    """A Gaussian blur, cut at its mean and then again midway between the two sides' means.

    Bright is foreground if the image is brighter under M_0.
    """

    informed = True
    sigma = 2

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        if state is None:
            reach = 4 * self.sigma
            bell = (-(torch.arange(-reach, reach + 1).to(image) / self.sigma).square() / 2).exp()
            blurred = pad(image[:, None], (reach,) * 4, mode="replicate")
            for axis in (2, 3):
                blurred = blurred.unfold(axis, len(bell), 1) @ (bell / bell.sum())
            inside, outside = region_means(image, masks[:, :1])
            bright = blurred > blurred.mean((2, 3), keepdim=True)
            bright = blurred > torch.add(*region_means(blurred[:, 0], bright.to(image.dtype))) / 2
            state = (torch.where(bright == (inside > outside), SURE, -SURE),)
        return state[0].expand_as(masks), state


class Checkerboard(Model):
    """M_0 for ever."""

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        state = state or (SURE * (2 * masks[:, :1] - 1),)
        return state[0].expand_as(masks), state


class Thumbnail(Model):
    """M_0 for the first ``switch`` predictions, then the last mask shrunk to 4x4 pixels."""

    side = 4

    def __init__(self, switch: int = 0) -> None:
        super().__init__()
        self.switch = switch

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        start, done = state or (masks[:, :1], masks.new_zeros(()))
        small = (adaptive_avg_pool2d(masks, self.side) > 0.5).to(masks.dtype)
        early = done + torch.arange(masks.shape[1], device=masks.device) < self.switch
        shown = torch.where(early[:, None, None], start, interpolate(small, masks.shape[-2:]))
        return SURE * (2 * shown - 1), (start, done + masks.shape[1])


BASELINES: dict[str, type[Model]] = {
    "white_noise": WhiteNoise,
    "copy": Copy,
    "all_foreground": AllForeground,
    "threshold": Threshold,
    "checkerboard": Checkerboard,
    "thumbnail": Thumbnail,
}
