"""The level sets from which an evolution starts."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

LARGEST = 1e6  # the update raises phi to the sixth power, in single precision


def initial_level_set(shape: tuple[int, ...], start: str, square: int) -> NDArray[np.float32]:
    """Return phi_0, positive on the foreground."""
    rows, columns = np.arange(shape[0])[:, None], np.arange(shape[1])
    if start == "checkerboard":
        same = (rows // square % 2 == 0) == (columns // square % 2 == 0)
        return same - np.float32(0.5)
    if start == "sine":
        pitch = np.pi / square
        return (np.sin(rows * pitch) * np.sin(columns * pitch)).astype(np.float32)
    if start == "disk":
        y, x = (shape[0] - 1) // 2, (shape[1] - 1) // 2
        radius = max(min(y, x), 1)
        return (1 - np.hypot(rows - y, columns - x) / radius).astype(np.float32)
    if start == "lattice":
        return _lattice(*shape)
    raise ValueError(f"start must be an array, lattice, checkerboard, sine or disk, not {start!r}")


def _lattice(height: int, width: int) -> NDArray[np.float32]:
    """Signed distance to squares of 5x5 pixels at a pitch of 8, placed as in the thesis's code."""
    half = 6 * math.ceil(max(height, width) / 8)
    top, left = height // 2 + 4, width // 2 + 8 - half  # the corner of one square
    rows, columns = (np.arange(height) - top) % 8 < 5, (np.arange(width) - left) % 8 < 5
    # Rows at the same distance from the squares are alike, so each kind is computed once.
    kinds, kind = np.unique(_distance(rows) - _distance(~rows), return_inverse=True)
    away = np.hypot(np.maximum(kinds, 0)[:, None], _distance(columns))
    depth = np.minimum(-kinds[:, None], _distance(~columns))
    return np.where(away > 0, 0.5 - away, depth - 0.5)[kind]


def _distance(line: NDArray[np.bool_]) -> NDArray[np.float32]:
    """How far each place is from the nearest true one, up to 8."""
    near = sliding_window_view(np.pad(line, 8), 17)
    return np.where(near, np.abs(np.arange(-8, 9)), 8).min(axis=1).astype(np.float32)


def given_level_set(shape: tuple[int, ...], start: ArrayLike) -> NDArray[np.float32]:
    """Return phi_0 from a mask (0 outside, one value inside) or from a level set."""
    values = np.asarray(start)
    if values.shape != shape:
        raise ValueError(f"start must have the image's shape {shape}, not {values.shape}")
    if values.dtype.kind not in "biuf":
        raise ValueError(f"start must hold numbers or booleans, not {values.dtype}")
    if not ((low := float(values.min())) >= -LARGEST and float(values.max()) <= LARGEST):
        raise ValueError(f"start holds NaN, or values beyond {LARGEST:g} in size")
    if low < 0:
        return values.astype(np.float32)
    inside = values > 0
    if (inside & (values != values.max())).any():
        raise ValueError(
            "start is neither a mask (0 outside, one value inside) nor a level set (negative "
            "outside); pass start > threshold"
        )
    return inside - np.float32(0.5)
