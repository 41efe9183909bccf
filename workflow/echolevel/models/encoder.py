"""Figure 14's convolution blocks, which turn a 64x64 frame into 512 features."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from echolevel.models.layers import RectifiedDropout, even_pixels, mask_channel
from echolevel.models.patch_conv import PatchConv


class FrameConv(nn.Conv2d):
    """The first convolution, of [I, M_t]. With dilation 2, it is given only the even pixels."""

    def forward(self, image: Tensor, masks: Tensor) -> Tensor:  # type: ignore[override]
        batch, steps, height, width = masks.shape
        stride = self.stride[0] // self.dilation[0]
        # The image is the same in every frame, so it is convolved once.
        still = conv2d(_channels_last(image), self.weight[:, :1], self.bias, stride)
        planes = _channels_last(masks.reshape(-1, height, width))
        moving = conv2d(planes, self.weight[:, 1:], None, stride)
        still, moving = still.permute(0, 2, 3, 1), moving.permute(0, 2, 3, 1)
        both = moving.unflatten(0, (batch, steps)) + still[:, None]  # (B, T, H, W, channels)
        return both.flatten(0, 1).permute(0, 3, 1, 2)


def _channels_last(planes: Tensor) -> Tensor:
    # With one channel the two layouts hold the same bytes; the strides tell torch which to use.
    batch, height, width = planes.shape
    strides = (height * width, 1, width, 1)
    return planes.contiguous().as_strided((batch, 1, height, width), strides)


class Block(nn.Module):
    """Conv, BatchNorm, ReLU, Dropout, 1x1 Conv, MaxPool."""

    def __init__(self, conv: nn.Conv2d, outputs: int, dropout: float) -> None:
        super().__init__()
        self.conv = conv
        self.norm = nn.BatchNorm2d(conv.out_channels)
        self.drop = RectifiedDropout(dropout)
        self.mix = Mix(conv.out_channels, outputs, 1)
        self.pool = nn.MaxPool2d(2)

    def forward(self, *inputs: Tensor) -> Tensor:
        x = self.drop(self.norm(self.conv(*inputs)))
        # Adding the bias after the pooling gives the same result on a quarter of the pixels.
        x = self.pool(self.mix(x, self.drop.gain))
        return x + self.mix.bias.to(x.dtype)[:, None, None]  # type: ignore[union-attr]


class Mix(nn.Conv2d):
    """A 1x1 convolution as one matrix product, less its bias."""

    def forward(self, x: Tensor, gain: float) -> Tensor:  # type: ignore[override]
        return (x.permute(0, 2, 3, 1) @ (self.weight.flatten(1).T * gain)).permute(0, 3, 1, 2)


class Encoder(nn.Module):
    def __init__(self, size: int, dropout: float, mask_input: str) -> None:
        super().__init__()
        self.mask_input = mask_input
        self.block1 = Block(FrameConv(2, 32, 7, stride=2, dilation=2), 64, dropout)
        self.block2 = Block(PatchConv(64, 128, 7, stride=2), 128, dropout)
        self.block2.conv.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        pooled = ((size - 13) // 2 + 1) // 2
        self.features = 128 * (((pooled - 7) // 2 + 1) // 2) ** 2

    def forward(self, image: Tensor, masks: Tensor) -> Tensor:
        x = self.block1(
            even_pixels(image), mask_channel(masks, self.mask_input)
        )  # (BT, 64, 13, 13)
        return self.block2(x).reshape(*masks.shape[:2], self.features)  # (B, T, 512)
