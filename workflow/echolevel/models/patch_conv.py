"""A convolution of small maps as three matrix products: one forward, and two backward.

On a CPU, torch's own backward pass of a wide kernel with a stride is about twice as slow.
"""

from typing import Any

import torch
from torch import Tensor, nn

MOST_VALUES = 2**27  # of all the patches, which are kept for the backward pass


def _overlap_add(patches: Tensor, axis: int, extent: int, stride: int) -> Tensor:
    """Undo ``unfold`` by summing. ``axis`` counts the patches, and the next runs within one."""
    count, kernel = patches.shape[axis : axis + 2]
    whole = patches.new_zeros(*patches.shape[:axis], extent, *patches.shape[axis + 2 :])
    for index in range(count):
        whole.narrow(axis, index * stride, kernel).add_(patches.select(axis, index))
    return whole


class _PatchProduct(torch.autograd.Function):
    """Of (batch, height, width, channels) and (filters, kernel, kernel, channels)."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
        kernel = weight.shape[1]
        windows = x.unfold(1, kernel, stride).unfold(2, kernel, stride).permute(0, 1, 2, 4, 5, 3)
        patches = windows.reshape(-1, weight[0].numel())
        ctx.save_for_backward(patches, weight)
        ctx.extents, ctx.stride = x.shape[1:3], stride
        return torch.addmm(bias, patches, weight.flatten(1).T).unflatten(0, windows.shape[:3])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        patches, weight = ctx.saved_tensors
        rows = gradient.reshape(len(patches), -1)
        spread = (rows @ weight.flatten(1)).view(*gradient.shape[:3], *weight.shape[1:])
        # (batch, patch row, row, patch column, column, channels)
        spread = _overlap_add(spread.transpose(2, 3), 3, ctx.extents[1], ctx.stride)
        of_x = _overlap_add(spread, 1, ctx.extents[0], ctx.stride)
        return of_x, (rows.T @ patches).view(weight.shape), rows.sum(0), None


def _is_small(x: Tensor, weight: Tensor, stride: int) -> bool:
    return x.numel() * (weight.shape[-1] / stride) ** 2 <= MOST_VALUES


def patch_conv2d(x: Tensor, weight: Tensor, bias: Tensor | None, stride: int) -> Tensor:
    """``conv2d`` with a square kernel, a bias and no padding. It is fastest in channels-last."""
    if x.is_cuda or bias is None or not torch.is_grad_enabled() or not _is_small(x, weight, stride):
        return nn.functional.conv2d(x, weight, bias, stride)
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    x, weight = (tensor.to(dtype).permute(0, 2, 3, 1).contiguous() for tensor in (x, weight))
    return _PatchProduct.apply(x, weight, bias.to(dtype), stride).permute(0, 3, 1, 2)


class PatchConv(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        return patch_conv2d(x, self.weight, self.bias, self.stride[0])
