"""Reading a file as labels: which pixels are object, which are ground, and which are void."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from echolevel.config.datasets import MaskKeys, label_range
from echolevel.data.decode import Source, decode, naming
from echolevel.data.raster import Raster, Unsuitable
from echolevel.errors import UserError

Labels = int | str | Iterable[int | str] | None
Mask = NDArray[np.bool_]

PALETTE_VOID = 255  # PASCAL VOC's index for "ignore", which labelling tools have taken over


def read_mask(
    path: Source, labels: Labels = None, channel: int | str | None = None, void: Labels = None
) -> np.ma.MaskedArray:
    """Read a mask as upright bool (height, width): True on the object, and masked where void.

    The object is whatever is painted on a transparent ground; in a lossy file, the brighter half;
    and otherwise whatever is not 0, be it a grey value, a palette index or a colour. A palette's
    index 255 is void. ``labels`` and ``void`` name other values: numbers, ranges such as
    "128-255", or colours such as "#ff0000". ``channel`` is red, green, blue or a number from 1.
    """

    def listed(given: Labels) -> Any:
        return given if isinstance(given, str | None) else np.array(given, object).ravel().tolist()

    try:
        keys = MaskKeys(mask_labels=listed(labels), mask_channel=channel, mask_void=listed(void))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{str(fault['loc'][0]).removeprefix('mask_')}: {fault['msg']}") from None
    return read_with_keys(path, keys)


def read_with_keys(path: Source, keys: MaskKeys) -> np.ma.MaskedArray:
    with naming(path):
        inside, void = _labelled(decode(path)[0], keys)
    return np.ma.MaskedArray(inside & ~void, void, fill_value=False)


def _labelled(raster: Raster, keys: MaskKeys) -> tuple[Mask, Mask]:
    """The object's pixels, and the void ones."""
    if keys.mask_channel is not None:
        raster = raster.coloured()
    values = raster.channels(keys.mask_channel)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise Unsuitable("it holds NaN or infinite values")
    if raster.lossy:
        values = _black_and_white(values, raster.white, keys)
    raster = raster._replace(values=values)
    # Paint may be translucent, and its edge fades. Half of its own opacity is the outline.
    alpha = np.ones(values.shape[:2], bool) if raster.alpha is None else raster.alpha
    painted = alpha > alpha.max() / 2

    if keys.mask_labels is not None:
        inside = _among(raster, keys.mask_labels)
    elif keys.mask_channel is None and not painted.all():
        inside = painted  # in any colour, black too
    else:
        inside = values.max(2) > 0
    if keys.mask_void is not None:
        return inside & painted, _among(raster, keys.mask_void)
    void = _palette_void(raster) & painted
    return inside & painted, void if keys.mask_labels is None else void & ~inside


def _black_and_white(values: NDArray[Any], white: float, keys: MaskKeys) -> NDArray[np.uint8]:
    """Lossy compression leaves ripples around every edge, so only two levels can be told apart."""
    if {*(keys.mask_labels or []), *(keys.mask_void or [])} - {0, 255}:
        raise Unsuitable("its lossy compression keeps no labels but 0 and 255; save it as PNG")
    brightest = values.max(2, keepdims=True)
    return np.uint8(255) * (brightest > max(brightest.max() / 2, white / 8))


def _palette_void(raster: Raster) -> Mask:
    indices, palette = raster.values[..., 0], raster.palette
    if palette is None or len(palette) > 256:
        return np.zeros(indices.shape, bool)
    void = indices == PALETTE_VOID
    # Programs also store grey, or black and white, through a palette. Index 255 is then paint.
    if len(palette) == 256:
        ramp = np.arange(256)[:, None]
        grey = (palette == ramp).all() or (palette[::-1] == ramp).all()
        if grey or (palette[PALETTE_VOID] == 255).all() and not indices[~void].any():
            void[:] = False
    return void


def _among(raster: Raster, labels: list[int | str]) -> Mask:
    values = raster.values
    found = np.zeros(values.shape[:2], bool)
    for label in labels:
        if str(label).startswith("#"):
            shown = raster.coloured()
            colours = np.rint(shown.values * (255 / shown.white))
            found |= (colours == list(bytes.fromhex(str(label)[1:]))).all(2)
        elif (values != values[..., :1]).any():
            raise Unsuitable(
                f"it is in colour, so it has no label {label}; name a colour such as "
                "'#ff0000', or a channel"
            )
        else:
            first, last = label_range(label)
            found |= (first <= values[..., 0]) & (values[..., 0] <= last)
    return found
