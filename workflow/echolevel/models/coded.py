"""The five networks as the author's code builds them: many frames in, and one mask out.

docs/deviations.md lists what had to be assumed.
"""

import torch
from torch import Tensor, nn

from echolevel.config.options import (
    CodedCESNOptions,
    CodedCNN3DOptions,
    CodedOptions,
    CodedRecurrentOptions,
)
from echolevel.models.base import Model
from echolevel.models.cgru import GRUCell
from echolevel.models.clstm import LSTMCell
from echolevel.models.crnn import ElmanCell
from echolevel.models.encoder import Block, FrameConv
from echolevel.models.layers import PixelZScore
from echolevel.models.patch_conv import PatchConv
from echolevel.models.precision import products
from echolevel.models.reservoir import Reservoir


def _reduced(extent: int) -> int:
    """A side's length after two blocks of a 7x7 convolution with stride 2, and a pooling."""
    for _ in range(2):
        extent = ((extent - 7) // 2 + 1) // 2
    return extent


class CodedEncoder(nn.Module):
    def __init__(self, size: int, options: CodedOptions) -> None:
        super().__init__()
        self.z_score = PixelZScore(size) if options.pixel_z_score else nn.Identity()
        self.block1 = Block(FrameConv(2, 64, 7, stride=2), 64, options.dropout)
        self.block2 = Block(PatchConv(64, 128, 7, stride=2), 128, options.dropout)
        self.block2.conv.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.block1.norm.momentum = self.block2.norm.momentum = options.norm_momentum
        self.features = 128 * _reduced(size) ** 2

    def forward(self, image: Tensor, masks: Tensor) -> Tensor:
        x = self.block1(self.z_score(image), masks)  # (BT, 64, 14, 14)
        return self.block2(x).reshape(*masks.shape[:2], self.features)  # (B, T, 512)


class CodedRecurrentNetwork(Model):
    """The encoder, a recurrent layer, and one linear layer from its last state to the pixels."""

    capturable = True
    cell: type[nn.Module]

    def __init__(self, size: int, options: CodedRecurrentOptions | CodedCESNOptions) -> None:
        super().__init__()
        self.mixed_precision = options.mixed_precision
        self.encoder = CodedEncoder(size, options)
        self.recurrent = self.cell(self.encoder.features, options)
        self.output = nn.Linear(options.units, size * size)

    def predict_last(self, image: Tensor, masks: Tensor) -> Tensor:
        with products(image.device, self.mixed_precision):
            return self.output(self.last_state(self.encoder(image, masks))).float().view_as(image)

    def last_state(self, features: Tensor) -> Tensor:
        return self.recurrent(features, None)[1][0]


class CodedCRNN(CodedRecurrentNetwork):
    cell = ElmanCell


class CodedCLSTM(CodedRecurrentNetwork):
    cell = LSTMCell


class CodedCGRU(CodedRecurrentNetwork):
    cell = GRUCell


class CodedCESN(CodedRecurrentNetwork):
    cell = Reservoir

    def __init__(self, size: int, options: CodedCESNOptions) -> None:
        super().__init__(size, options)
        self.frames = options.frames

    def last_state(self, features: Tensor) -> Tensor:
        # With the coded leak of 1/128, a few steps would leave the state next to zero.
        return self.recurrent(features, None, self.frames - features.shape[1])[1][0]


class CodedCNN3D(Model):
    capturable = True

    def __init__(self, size: int, options: CodedCNN3DOptions) -> None:
        super().__init__()
        self.options, dense = options, options.dense
        self.z_score = PixelZScore(size) if options.pixel_z_score else nn.Identity()
        self.blocks, length = nn.Sequential(), options.frames
        for inputs, outputs in ((2, 32), (32, 48)):
            self.blocks += nn.Sequential(
                nn.Conv3d(inputs, outputs, (3, 7, 7), stride=2),
                nn.BatchNorm3d(outputs, momentum=options.norm_momentum),
                nn.MaxPool3d((1, 2, 2)),  # it commutes with the ReLU, which then has less to do
                nn.ReLU(),
                nn.Dropout3d(options.dropout),
            )
            length = (length - 3) // 2 + 1
        self.blocks.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.head = nn.Sequential(
            nn.Linear(48 * length * _reduced(size) ** 2, dense),  # 3,648 features from 79 frames
            nn.Linear(dense, dense),
            nn.Dropout(options.dropout),
            nn.Linear(dense, size * size),
        )

    def predict_last(self, image: Tensor, masks: Tensor) -> Tensor:
        repeated = masks[:, :1].expand(-1, self.options.frames - masks.shape[1], -1, -1)
        masks = torch.cat([repeated, masks], 1)
        pairs = torch.stack([self.z_score(image)[:, None].expand_as(masks), masks], -1)
        with products(image.device, self.options.mixed_precision):
            features = self.blocks(pairs.movedim(-1, 1)).flatten(1)  # from (B, 2, T, 64, 64)
            return self.head(features).float().view_as(image)
