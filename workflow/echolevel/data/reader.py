"""Reading a file as a photograph: grey values, where brighter means more."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from echolevel.data.decode import Source, decode, naming
from echolevel.data.raster import Raster, Unsuitable

Grey = NDArray[np.float32]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read_image(path: Source, channel: int | str | None = None) -> Grey:
    """Read a picture as upright float32 grey (height, width), stretched to fill [0, 1].

    The stretch makes bit depth and range irrelevant; a blank picture comes back as zeros.
    Transparent parts count as white. ``channel`` is red, green, blue or a number from 1.
    """
    return stretch(grey(read_pixels(path, channel)))


def read_pixels(source: Source, channel: int | str | None = None) -> NDArray[Any]:
    """Decode to upright (height, width) or (height, width, 3) values on the file's own scale."""
    with naming(source):
        return as_seen(decode(source)[0], channel)


def as_seen(raster: Raster, channel: int | str | None = None) -> NDArray[Any]:
    """The pixels as a viewer shows them on a white page."""
    raster = raster.coloured()
    pixels = raster.channels(channel)
    if raster.zero_is_white:
        pixels = raster.white - pixels.astype(np.float64)
    if raster.alpha is not None:
        alpha = raster.alpha[..., None]
        pixels = pixels * alpha + raster.white * (1 - alpha)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise Unsuitable("it holds NaN or infinite values")
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def grey(pixels: NDArray[Any]) -> NDArray[Any]:
    """The luma of (..., 3) colour pixels; (height, width) pixels are grey already."""
    if pixels.ndim == 2:
        return pixels
    red, green, blue = (pixels[..., channel].astype(np.float32) for channel in range(3))
    # Written around green, so that a grey picture saved as colour keeps its exact values.
    return green + LUMA[0] * (red - green) + LUMA[2] * (blue - green)


def stretch(image: NDArray[Any]) -> Grey:
    """Scale to [0, 1] by the image's own range."""
    shifted = np.subtract(image, image.min(), dtype=np.result_type(image, np.float32), order="C")
    shifted /= shifted.max() or 1
    return shifted.astype(np.float32, copy=False)


def resize(image: Grey, height: int, width: int) -> Grey:
    """Bicubic resampling, with anti-aliasing when it shrinks."""
    return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC))


def resized_mask(mask: NDArray[np.bool_], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Bilinear resampling, cut at one half, so that an enlarged contour has no steps."""
    if mask.shape == shape:
        return mask
    picture = Image.fromarray(mask * np.uint8(255))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)) >= 128
