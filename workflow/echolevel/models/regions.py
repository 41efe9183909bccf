"""What the per-pixel models compute from a whole image or mask."""

from torch import Tensor


def unit_range(image: Tensor) -> Tensor:
    """Centre each image and divide it by its own range: the evolution ignores its exposure."""
    span = image.amax((1, 2), keepdim=True) - image.amin((1, 2), keepdim=True)
    return (image - image.mean((1, 2), keepdim=True)) / span.clamp(min=1e-3)


def agree(sign: Tensor, other: Tensor) -> Tensor:
    """1.0 for each pair of masks, held as -1 and 1, that are the same in every pixel, else 0.0."""
    return (sign * other).amin((-2, -1)).relu()


def region_means(image: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Return the image's mean inside and outside each mask, both (batch, time, 1, 1).

    ``image`` is (batch, height, width) and ``masks`` is (batch, time, height, width), 0.0 or 1.0.
    Only an informed model may use them.
    An empty region takes the whole image's mean, so the two regions then show no contrast.
    """
    pixels = (-2, -1)
    image = image[:, None]
    mean = image.mean(pixels, keepdim=True)  # (batch, 1, 1, 1)
    # Deviations from the mean add up to zero, so one sum serves both regions.
    excess = ((image - mean) * masks).sum(pixels, keepdim=True)
    inside = masks.sum(pixels, keepdim=True)
    outside = masks.shape[-2] * masks.shape[-1] - inside
    return mean + excess / inside.clamp(min=1), mean - excess / outside.clamp(min=1)
