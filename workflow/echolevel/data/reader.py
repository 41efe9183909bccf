"""The one image reader."""

import os
import warnings
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from echolevel.errors import UserError

Grey = NDArray[np.float32]
Source = str | os.PathLike[str] | IO[bytes]

PIXEL_LIMIT = 64_000_000
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF", "PPM")
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
TOO_LARGE = f"it has more than the limit of {PIXEL_LIMIT:,} pixels"

# EXIF orientation -> (swap the axes, then flip the rows, flip the columns)
_UPRIGHT = {
    2: (0, 0, 1), 3: (0, 1, 1), 4: (0, 1, 0), 5: (1, 0, 0), 6: (1, 0, 1), 7: (1, 1, 1), 8: (1, 1, 0)
}  # fmt: skip


class UnreadableImage(UserError):
    def __init__(self, source: Source, cause: str) -> None:
        super().__init__(f"{getattr(source, 'filename', source)}: {cause}")
        self.cause = cause


def read_image(path: Source) -> Grey:
    """Read a picture as upright float32 grey (height, width), stretched to fill [0, 1].

    The stretch makes bit depth and range irrelevant; a blank picture comes back as zeros.
    Transparent parts count as white.
    """
    return stretch(grey(read_pixels(path)))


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


def read_pixels(source: Source) -> NDArray[Any]:
    """Decode to upright (height, width) or (height, width, 3) values on the file's own scale."""
    try:
        with warnings.catch_warnings(action="ignore"):
            pixels = _decode(source)
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(source, TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(source, "it is not a PNG, JPEG, TIFF, BMP or WebP image") from error
    except Exception as error:  # decoders raise all sorts for damaged files
        cause = getattr(error, "strerror", None) or error
        raise UnreadableImage(source, f"it cannot be read ({cause})") from error
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise UnreadableImage(source, "it holds NaN or infinite values")
    return pixels


def _decode(source: Source) -> NDArray[Any]:
    if not isinstance(source, str | os.PathLike):
        return _decode_stream(source, source)
    is_tiff = os.fspath(source).lower().endswith((".tif", ".tiff"))
    if is_tiff and (deep := _decode_deep_tiff(source)) is not None:
        return deep
    # Given a name, Pillow maps a plain TIFF into memory, and garbles one that is stored rotated.
    with open(source, "rb") as stream:
        return _decode_stream(source, stream)


def _decode_stream(source: Source, stream: IO[bytes]) -> NDArray[Any]:
    with Image.open(stream, formats=FORMATS) as image:
        # A camera's JPEG may carry a preview or a depth map as further frames.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        _check_extent(source, image.width * image.height, frames)
        if image.format == "PNG" and ";16" in str(image.tile[0].args) and image.mode != "I;16":
            return _decode_deep_png(image)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return np.asarray(image)
        if image.has_transparency_data:
            return _over_white(np.asarray(image.convert("RGBA")), 255)
        return np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))


def _decode_deep_png(image: Image.Image) -> NDArray[Any]:
    """Pillow keeps only the high byte of 16-bit colour, which flattens a narrow range."""
    import png

    file = image.fp  # type: ignore[attr-defined]
    file.seek(0)
    width, height, rows, info = png.Reader(bytes=file.read()).asDirect()
    pixels = np.array(list(rows), np.uint16).reshape(height, width, -1)
    pixels = _over_white(pixels, 65535) if info["alpha"] else pixels
    return _upright(pixels, image.getexif().get(0x0112, 1))


def _decode_deep_tiff(source: Any) -> NDArray[Any] | None:
    """Decode the TIFFs that Pillow would truncate or refuse: deep colour, doubles and the like."""
    import tifffile

    if os.path.getsize(source) < 8:
        return None
    try:
        tiff = tifffile.TiffFile(source)
    except tifffile.TiffFileError:
        return None
    with tiff:
        page, series = tiff.pages.first, tiff.series[0]
        frames = max(series.size // page.size, sum(not p.is_reduced for p in tiff.pages))  # type: ignore[union-attr]
        _check_extent(source, page.imagelength * page.imagewidth, frames * page.imagedepth)
        kind = np.dtype(page.dtype)
        plain = page.samplesperpixel == 1 and kind in (np.uint16, np.float32)
        if kind in (np.uint8, np.bool_) or (plain and page.compression in (5, 7)):  # LZW, JPEG
            return None
        pixels = page.asarray()
        if page.samplesperpixel > 1:
            pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
            full = np.iinfo(kind.name).max if kind.kind in "iu" else 1
            if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
                pixels = (1 - pixels[..., :3] / full) * (1 - pixels[..., 3:4] / full)
            elif page.samplesperpixel in (2, 4):
                pixels = _over_white(pixels, full)
            elif page.samplesperpixel > 4:
                raise UnreadableImage(source, f"it has {page.samplesperpixel} channels")
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            pixels = -pixels.astype(np.float64)
        return _upright(pixels, page.tags.valueof(0x0112, 1))


def _check_extent(source: Source, pixels: int, frames: int) -> None:
    if frames > 1:
        raise UnreadableImage(source, f"it is a stack of {frames} frames; save each on its own")
    if pixels > PIXEL_LIMIT:
        raise UnreadableImage(source, TOO_LARGE)


def _over_white(pixels: NDArray[Any], full: float) -> NDArray[Any]:
    alpha = pixels[..., -1:].astype(np.float32) / full
    return pixels[..., :-1] * alpha + full * (1 - alpha)


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if pixels.shape[2:] == (1,):
        pixels = pixels[..., 0]
    swap, rows, columns = _UPRIGHT.get(orientation, (0, 0, 0))
    pixels = pixels.swapaxes(0, 1) if swap else pixels
    return pixels[:: -1 if rows else 1, :: -1 if columns else 1]
