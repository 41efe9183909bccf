"""What an informed model may compute from its own mask."""

from torch import Tensor


def region_means(image: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Return the image's mean inside and outside each mask, both (batch, time, 1, 1).

    ``image`` is (batch, height, width) and ``masks`` is (batch, time, height, width), 0.0 or 1.0.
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
