"""The counts behind boundary F1, with a tolerance of one pixel."""

import torch
from torch import Tensor


def boundary(masks: Tensor) -> Tensor:
    """Foreground pixels that share a side with the background. The image's edge is no boundary."""
    inner = masks.clone()
    inner[..., 1:, :] &= masks[..., :-1, :]
    inner[..., :-1, :] &= masks[..., 1:, :]
    inner[..., 1:] &= masks[..., :-1]
    inner[..., :-1] &= masks[..., 1:]
    return masks ^ inner


def _within_one_pixel(lines: Tensor) -> Tensor:
    """The 3x3 dilation."""
    tall = lines.clone()
    tall[..., 1:, :] |= lines[..., :-1, :]
    tall[..., :-1, :] |= lines[..., 1:, :]
    near = tall.clone()
    near[..., 1:] |= tall[..., :-1]
    near[..., :-1] |= tall[..., 1:]
    return near


def boundary_counts(predicted: Tensor, truth: Tensor) -> Tensor:
    """For each pair of boolean frames, four counts of boundary pixels.

    They are the predicted ones near the true boundary, the true ones near the predicted boundary,
    all predicted ones and all true ones.
    """
    lines = boundary(torch.stack([predicted, truth]))
    matched = lines & _within_one_pixel(lines).flip(0)
    pixels = torch.cat([matched, lines]).view(torch.uint8)
    return pixels.sum((-2, -1), dtype=torch.int32).movedim(0, -1)
