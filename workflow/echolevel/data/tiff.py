"""Decoding every TIFF, with tifffile and imagecodecs."""

import logging
from math import prod
from typing import IO, Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage, TiffPageSeries

from echolevel.data.raster import Raster, Unsuitable, check_extent

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
PAGES_ONLY: dict[str, Any] = {"is_ome": False, "is_mmstack": False, "is_imagej": False}
YCBCR_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]], np.float32)
#: How many of a pixel's samples hold its colour. The rest are alpha or further bands.
COLOUR_SAMPLES: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}

# tifffile logs each oddity of a file's metadata. What matters here is raised instead.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def decode_tiff(stream: IO[bytes], stack: bool) -> list[Raster]:
    """The file's own planes at full resolution, without overviews and thumbnails."""
    # An OME series may span many files. Only this one is read.
    with tifffile.TiffFile(stream, _multifile=False) as tiff:
        if not tiff.pages:
            raise Unsuitable("it cannot be read (it holds no picture)")
        whole = max(map(len, tiff.series)) <= len(tiff.pages)
    stream.seek(0)
    with tifffile.TiffFile(stream, _multifile=False, **({} if whole else PAGES_ONLY)) as tiff:
        full = [s for s in tiff.series if not (s.keyframe.is_reduced or s.keyframe.is_mask)]
        full = full or tiff.series[:1]
        planes = sum(_extent(series, "YXCS", among=False) for series in full)
        for series in full:
            check_extent(_extent(series, "YX"), planes, stack, _extent(series, "CS"))
        return [_raster(plane, series.keyframe) for series in full for plane in _planes(series)]


def _sizes(series: TiffPageSeries) -> tuple[str, tuple[int, ...]]:
    """The axes and their lengths. Where the metadata name none, the pages' own are used."""
    page = series.keyframe
    if {"Y", "X"} <= set(series.axes) and series.kind != "shaped" or "C" in series.axes:
        return series.axes, series.shape
    return "I" + page.axes, (series.size // page.size, *page.shape)


def _extent(series: TiffPageSeries, axes: str, among: bool = True) -> int:
    return prod(size for axis, size in zip(*_sizes(series), strict=True) if (axis in axes) == among)


def _planes(series: TiffPageSeries) -> NDArray[Any]:
    """(planes, height, width, channels)"""
    axes, shape = _sizes(series)
    last = [axes.index(axis) for axis in "YXCS" if axis in axes]
    values = np.moveaxis(series.asarray(maxworkers=1).reshape(shape), last, range(-len(last), 0))
    return values.reshape(-1, _extent(series, "Y"), _extent(series, "X"), _extent(series, "CS"))


def _raster(values: NDArray[Any], page: TiffPage) -> Raster:
    kind = page.photometric if 262 in page.tags else PHOTOMETRIC.MINISBLACK
    if kind not in COLOUR_SAMPLES or values.dtype.kind == "c":
        name = "complex" if values.dtype.kind == "c" else getattr(kind, "name", kind)
        raise Unsuitable(f"its samples are {name}; save it as grey or RGB")
    bits = 8 if isinstance(page.bitspersample, tuple) else page.bitspersample  # 5-6-5 is widened
    white = 1 if values.dtype.kind == "f" else 2 ** (bits - (values.dtype.kind == "i")) - 1
    values = values.view(np.uint8) if values.dtype == bool else values
    orientation = page.tags.valueof(274, 1)
    if values.shape[2] > page.samplesperpixel:  # a microscope's channels, each on its own page
        return Raster(values, 0, white).upright(orientation)

    colours, alpha = COLOUR_SAMPLES[kind], None
    # Some programs write RGBA without saying what the fourth sample is.
    extras = page.extrasamples or [EXTRASAMPLE.UNASSALPHA] * (values.shape[2] == colours + 1)
    if found := [index for index, extra in enumerate(extras) if extra != EXTRASAMPLE.UNSPECIFIED]:
        alpha = values[..., colours + found[0]].astype(np.float32) / white
        values = np.delete(values, colours + found[0], axis=2)
        if extras[found[0]] == EXTRASAMPLE.ASSOCALPHA:  # the colours were multiplied by alpha
            values = values / np.where(alpha > 0, alpha, 1)[..., None]

    palette = None
    if kind == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # The entries should have 16 bits, but some programs write 8.
        palette = (page.colormap.T >> 8 * (page.colormap.max() > 255)).astype(np.uint8)
    elif kind == PHOTOMETRIC.SEPARATED:
        values = (white - values[..., :3]) * (1 - values[..., 3:4].astype(np.float32) / white)
    elif kind == PHOTOMETRIC.YCBCR and page.compression not in JPEG:  # JPEG's decoder gives RGB
        centred = values[..., :3] - np.array([0, 1, 1], np.float32) * (white + 1) / 2
        values = centred @ YCBCR_TO_RGB.T
    elif kind == PHOTOMETRIC.CIELAB:
        from skimage.color import lab2rgb

        chroma = values[..., 1:3].view(f"i{values.itemsize}") * (256 / (white + 1))
        values = white * lab2rgb(np.dstack([values[..., 0] * (100 / white), chroma]))
    # Three unnamed bands are how GDAL writes deep colour. Of two, the first is the picture.
    shown = (
        3 if colours > 1 and values.shape[2] >= 3 else {1: 1, 2: 1, 3: 3}.get(values.shape[2], 0)
    )
    inverted, lossy = kind == PHOTOMETRIC.MINISWHITE, page.compression in JPEG
    return Raster(values, shown, white, alpha, palette, inverted, lossy).upright(orientation)
