"""Changing the size that an image is evolved at, and bringing its mask back."""

import numpy as np
from PIL import Image

from echolevel.data.masks import Mask
from echolevel.data.reader import Grey, resize


def shrunk(image: Grey, side: int) -> Grey:
    """With its longer side at most ``side``, unless that is 0."""
    if not 0 < side < max(image.shape):
        return image
    height, width = (max(1, round(extent * side / max(image.shape))) for extent in image.shape)
    return resize(image, height, width)


def resized_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """Resampled smoothly, so that an enlarged contour has no steps."""
    if mask.shape == shape:
        return mask
    picture = Image.fromarray(mask * np.uint8(255))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)) >= 128
