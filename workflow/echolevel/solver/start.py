"""The level sets from which an evolution starts."""

import numpy as np
from numpy.typing import NDArray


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
    raise ValueError(f"start must be checkerboard, sine or disk, not {start!r}")
