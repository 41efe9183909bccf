"""Opening a picture file. Its content decides the decoder, not its name."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO

import numpy as np
from PIL import Image, ImageSequence, UnidentifiedImageError

from echolevel.data import tiff
from echolevel.data.raster import TOO_LARGE, Raster, Unsuitable, check_extent
from echolevel.errors import UserError

Source = str | os.PathLike[str] | IO[bytes]

PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "GIF", "PPM")
ORIENTATION = 0x0112


class UnreadableImage(UserError):
    def __init__(self, source: Source, cause: str) -> None:
        super().__init__(f"{getattr(source, 'filename', source)}: {cause}")
        self.cause = cause


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the file's name to whatever is found to be wrong with its picture."""
    try:
        yield
    except Unsuitable as error:
        raise UnreadableImage(source, str(error)) from error


def decode(source: Source, stack: bool = False) -> list[Raster]:
    """The file's planes, upright. Several are refused unless ``stack`` is set."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            open(source, "rb")
            if isinstance(source, str | os.PathLike)
            else nullcontext(source) as stream,
        ):
            stream.seek(0)
            is_tiff = stream.read(4) in tiff.SIGNATURES
            stream.seek(0)
            return (tiff.decode_tiff if is_tiff else _decode_with_pillow)(stream, stack)
    except Unsuitable as error:
        raise UnreadableImage(source, str(error)) from error
    except Image.DecompressionBombError as error:
        raise UnreadableImage(source, TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(source, "it is not a PNG, JPEG, TIFF, BMP or WebP image") from error
    except Exception as error:  # decoders raise all sorts for damaged files
        cause = getattr(error, "strerror", None) or error
        raise UnreadableImage(source, f"it cannot be read ({cause})") from error


def _decode_with_pillow(stream: IO[bytes], stack: bool) -> list[Raster]:
    lossy_webp = _is_lossy_webp(stream)
    with Image.open(stream, formats=PILLOW_FORMATS) as image:
        # A camera's JPEG may carry a preview or a depth map as further frames.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        check_extent(image.width * image.height, frames, stack)
        if image.format == "PNG" and ";16" in str(image.tile[0].args) and image.mode != "I;16":
            rasters = [_deep_png(stream)]
        else:
            rasters = list(map(_raster, ImageSequence.Iterator(image) if frames > 1 else [image]))
        lossy = lossy_webp or image.format in ("JPEG", "MPO")
        orientation = image.getexif().get(ORIENTATION, 1)
        return [raster._replace(lossy=lossy).upright(orientation) for raster in rasters]


def _raster(image: Image.Image) -> Raster:
    if image.mode.startswith(("I", "F")):
        return Raster(np.asarray(image)[..., None], 1, 1 if image.mode == "F" else 65535)
    alpha = None
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA"))[..., 3].astype(np.float32) / 255
    if image.mode == "P":
        palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
        return Raster(np.asarray(image)[..., None], 1, alpha=alpha, palette=palette)
    values = np.atleast_3d(
        np.asarray(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB"))
    )
    return Raster(values, values.shape[2], alpha=alpha)


def _deep_png(stream: IO[bytes]) -> Raster:
    """Pillow keeps only the high byte of 16-bit colour, which flattens a narrow range."""
    import imagecodecs

    stream.seek(0)
    values = imagecodecs.png_decode(stream.read())
    if values.shape[2] == 3:
        return Raster(values, 3, 65535)
    alpha = values[..., -1].astype(np.float32) / 65535
    return Raster(values[..., :-1], values.shape[2] - 1, 65535, alpha)


def _is_lossy_webp(stream: IO[bytes]) -> bool:
    """Pillow does not tell. A lossy WebP has a "VP8 " chunk, and a lossless one "VP8L"."""
    if stream.read(12)[8:] != b"WEBP":
        return False
    while (chunk := stream.read(8)) and chunk[:4] not in (b"VP8 ", b"VP8L"):
        size = int.from_bytes(chunk[4:], "little")
        stream.seek(size + size % 2, os.SEEK_CUR)
    return chunk[:4] == b"VP8 "
