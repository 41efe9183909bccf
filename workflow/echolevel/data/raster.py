"""A decoded picture as its file stores it, before it is read as a photograph or as labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

PIXEL_LIMIT = 64_000_000  # in one plane
STACK_LIMIT = 500_000_000  # in all the planes and channels of a file
TOO_LARGE = f"it has more than the limit of {PIXEL_LIMIT:,} pixels"
COLOURS = ("red", "green", "blue")

# EXIF orientation -> (swap the axes, then flip the rows, flip the columns)
_UPRIGHT = {
    2: (0, 0, 1), 3: (0, 1, 1), 4: (0, 1, 0), 5: (1, 0, 0), 6: (1, 0, 1), 7: (1, 1, 1), 8: (1, 1, 0)
}  # fmt: skip


class Unsuitable(Exception):
    """Why a picture cannot be used. Whoever opened the file adds its name."""


class Raster(NamedTuple):
    values: NDArray[Any]  # (height, width, channels), without alpha
    #: How many of the first channels make up the picture: 1 or 3, or 0 if the file does not say.
    shown: int
    white: float = 255  # the value of full brightness
    alpha: NDArray[Any] | None = None  # (height, width), 0 where transparent and 1 if opaque
    palette: NDArray[np.uint8] | None = None  # (entries, 3); the values are then indices into it
    zero_is_white: bool = False
    lossy: bool = False

    def upright(self, orientation: int) -> "Raster":
        """Turned as an EXIF or TIFF orientation tag asks."""
        swap, rows, columns = _UPRIGHT.get(orientation, (0, 0, 0))

        def turned(array: NDArray[Any]) -> NDArray[Any]:
            array = array.swapaxes(0, 1) if swap else array
            return array[:: -1 if rows else 1, :: -1 if columns else 1]

        alpha = None if self.alpha is None else turned(self.alpha)
        return self._replace(values=turned(self.values), alpha=alpha)

    def coloured(self) -> "Raster":
        """With the palette's colours in place of its indices."""
        if self.palette is None:
            return self
        colours = self.palette.take(self.values[..., 0], axis=0, mode="clip")
        return self._replace(values=colours, shown=3, white=255, palette=None)

    def channels(self, channel: int | str | None) -> NDArray[Any]:
        """One channel, by colour or by number from 1. With None, those that make up the picture."""
        count = self.values.shape[2]
        if channel is None:
            if not self.shown:
                raise Unsuitable(
                    f"it has {count} channels that are not colours; save each on its own, "
                    "or use segment's --channel or --planes"
                )
            return self.values[..., : self.shown]
        if channel in COLOURS and count == 1:  # a grey picture is the same in every colour
            return self.values
        if channel in COLOURS and self.shown != 3:
            raise Unsuitable(f"its {count} channels are not colours; choose one by its number")
        number = channel_number(channel)
        if number > count:
            raise Unsuitable(f"it has no channel {channel}, only {count}")
        return self.values[..., number - 1 : number]


def channel_number(channel: int | str) -> int:
    if channel in COLOURS:
        return COLOURS.index(channel) + 1
    if not str(channel).isdecimal() or int(channel) < 1:
        raise Unsuitable(f"a channel is red, green, blue or a number from 1, not {channel!r}")
    return int(channel)


def check_extent(pixels: int, planes: int, stack: bool, channels: int = 1) -> None:
    """Refuse by the header, before any pixel is decoded. ``stack`` allows several planes."""
    if planes > 1 and not stack:
        raise Unsuitable(
            f"it is a stack of {planes} frames; save each on its own, or use segment's --planes"
        )
    if pixels > PIXEL_LIMIT:
        raise Unsuitable(TOO_LARGE)
    if pixels * planes * channels > STACK_LIMIT:
        raise Unsuitable(f"its planes hold more than the limit of {STACK_LIMIT:,} values")
