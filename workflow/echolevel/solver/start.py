"""The level sets from which an evolution starts."""

import numpy as np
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
    raise ValueError(f"start must be checkerboard, sine or disk, or an array, not {start!r}")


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
