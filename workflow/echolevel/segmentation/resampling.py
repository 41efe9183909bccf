"""Shrinking an image to the size that it is evolved or shown at."""

from echolevel.data.reader import Grey, resize


def shrunk(image: Grey, side: int) -> Grey:
    """With its longer side at most ``side``, unless that is 0."""
    if not 0 < side < max(image.shape):
        return image
    height, width = (max(1, round(extent * side / max(image.shape))) for extent in image.shape)
    return resize(image, height, width)
