"""The thesis's 3DCNN (Figure 13), over a causal window of 13 frames.

Both convolutions have stride 2 and dilation 2 on all three axes. A window's first convolution
gives five frames, from frames 0-2-4, 2-4-6, ... 8-10-12, and neighbouring windows repeat them,
so the sequence is convolved once. The second reads only the even frames and pixels of those.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, dropout

from echolevel.config.options import DenseOptions
from echolevel.models.base import Model, State
from echolevel.models.layers import Head, even_pixels, mask_channel
from echolevel.models.precision import products

PAST = 12
CHANNELS = 32


class SequenceConv(nn.Conv3d):
    """The first convolution: one output for each ``every``-th run of frames t, t + 2, t + 4."""

    def forward(self, image: Tensor, masks: Tensor, every: int) -> Tensor:  # type: ignore[override]
        runs = masks.unfold(1, 5, every)[..., ::2].flatten(0, 1).contiguous()  # (BF, 32, 32, 3)
        moving = conv2d(runs.permute(0, 3, 1, 2), self.weight[:, 1]).permute(0, 2, 3, 1)
        still = conv2d(image[:, None], self.weight[:, :1].sum(2), self.bias).permute(0, 2, 3, 1)
        both = moving.unflatten(0, (len(image), -1)) + still[:, None].contiguous()
        return both.permute(0, 4, 1, 2, 3)  # (B, 32, F, 26, 26)


class NormPool(nn.BatchNorm3d):
    """BatchNorm, ReLU and MaxPool, as if every window had been convolved on its own."""

    running_mean: Tensor
    running_var: Tensor

    def statistics(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and variance, each frame of (B, F, H, W, C) counted once per window it is in."""
        batch, frames, height, width, _ = x.shape
        offset = torch.arange(frames, device=x.device)[:, None] - torch.arange(
            0, 9, 2, device=x.device
        )
        uses = ((offset >= 0) & (offset < frames - 8)).sum(1)[:, None]
        count = batch * (frames - 8) * 5 * height * width
        pixels = x.flatten(2, 3).float()
        mean = (pixels.sum(2) * uses).sum((0, 1)) / count
        variance = (pixels.square().sum(2) * uses).sum((0, 1)) / count - mean.square()
        self.running_mean.lerp_(mean.detach(), 0.1)
        self.running_var.lerp_(variance.detach() * count / (count - 1), 0.1)
        return mean, variance.clamp(min=0)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 4, 1)
        mean, variance = (
            self.statistics(x) if self.training else (self.running_mean, self.running_var)
        )
        scale = self.weight * (variance + self.eps).rsqrt()
        y = torch.addcmul(self.bias - mean * scale, x, scale).flatten(0, 1).permute(0, 3, 1, 2)
        pooled = nn.functional.max_pool2d(y, 2).relu()  # the even pixels of a pooling with stride 1
        return pooled.unflatten(0, x.shape[:2]).transpose(1, 2)  # (B, 32, F, 13, 13)


class WindowConv(nn.Conv3d):
    """Channel dropout and the second convolution, of each window's frames t, t + 4, t + 8."""

    def forward(self, x: Tensor, gap: int, chance: float) -> Tensor:  # type: ignore[override]
        x = x.permute(0, 2, 3, 4, 1)
        steps = x.shape[1] - 2 * gap
        runs = torch.cat([x[:, i * gap :][:, :steps] for i in range(3)], -1).flatten(0, 1)
        if self.training:
            keep = dropout(runs.new_ones(len(runs), 1, 1, CHANNELS), chance)
            runs = runs * keep.repeat(1, 1, 1, 3)
        weight = self.weight.transpose(1, 2).flatten(1, 2)
        return conv2d(runs.permute(0, 3, 1, 2), weight, self.bias)  # (BT, 32, 7, 7)


class CNN3D(Model):
    capturable = True
    learns_from_windows = True
    past_masks = PAST

    def __init__(self, size: int, options: DenseOptions) -> None:
        super().__init__()
        self.options = options
        self.conv1 = SequenceConv(2, CHANNELS, (3, 7, 7), stride=2, dilation=2)
        self.norm_pool1 = NormPool(CHANNELS)
        self.conv2 = WindowConv(CHANNELS, CHANNELS, (3, 7, 7), stride=2, dilation=2)
        self.norm2 = nn.BatchNorm2d(CHANNELS)
        self.pool2 = nn.MaxPool2d(2, stride=1)
        self.drop2 = nn.Dropout2d(options.dropout)
        side = ((size - 13) // 2 - 13) // 2
        self.head = Head(CHANNELS * side**2, options.dense, size)

    def window_state(self, past: Tensor, previous: State) -> State:
        return (mask_channel(past, self.options.mask_input),)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        frames = mask_channel(masks, self.options.mask_input)
        past = frames[:, :1].expand(-1, PAST, -1, -1) if state is None else state[0]
        frames = torch.cat([past, frames], 1)  # (B, 12 + T, 32, 32)
        # A lone window outside training needs only three of its nine frames.
        every = 4 if masks.shape[1] == 1 and not self.training else 1
        with products(image.device, self.options.mixed_precision):
            x = self.norm_pool1(self.conv1(even_pixels(image), frames, every))
            x = self.conv2(x, 4 // every, self.options.dropout)
            x = self.drop2(self.pool2(self.norm2(x).relu()))  # (BT, 32, 6, 6)
            return self.head(x.reshape(*masks.shape[:2], -1)).float(), (frames[:, -PAST:],)
