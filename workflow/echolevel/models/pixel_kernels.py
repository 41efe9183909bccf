"""The local echo state network's loops over pixels, compiled by numba.

An image is one flat run of pixels, and every array has the pixels on its last axis, so that the
inner loops vectorise. Indices are unsigned, which spares numba its test for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from echolevel.compiled import compiled

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

ZERO, QUARTER, ONE = np.float32(0), np.float32(0.25), np.float32(1)
SQUASH = np.float32(3)  # the readout sees x / (|x| + SQUASH): flips happen where x is near zero
TINY = np.float32(1e-20)  # keeps a fading unit above the subnormal numbers, which are slow
CUTS = (-0.75, -0.25, 0.25)  # one, two and three of the four side neighbours agree
FAN_IN = 4  # entries of the view behind each lifted feature


@compiled
def _clip(x: np.float32) -> np.float32:
    x = x if x < ONE else ONE
    return x if x > -ONE else -ONE


@compiled
def find_contour(sign: Floats, columns: int) -> tuple[Floats, Indices, Floats]:
    """Return the contour as 0.0 and 1.0, and its pixels' indices and surroundings.

    The surroundings are three rows: a pixel's agreement with its side and its corner neighbours,
    and whether it is on the image's frame. Beyond the frame, the edge repeats.
    """
    rows = len(sign) // columns
    padded, grid = np.empty((rows + 2, columns + 2), np.float32), sign.reshape(rows, columns)
    for row in range(rows + 2):
        line, out = grid[min(max(row - 1, 0), rows - 1)], padded[row]
        for column in range(columns):
            out[column + 1] = line[column]
        out[0], out[columns + 1] = line[0], line[columns - 1]
    contour, count = np.empty((rows, columns), np.float32), 0
    for row in range(rows):
        above, here, below, out = padded[row], padded[row + 1], padded[row + 2], contour[row]
        for c in range(columns):
            on = (above[c + 1] + below[c + 1] + here[c] + here[c + 2]) * here[c + 1] < 4
            out[c] = on
            count += on
    pixels, around, n = np.empty(count, np.uint32), np.empty((3, count), np.float32), 0
    for row in range(rows):
        above, here, below = padded[row], padded[row + 1], padded[row + 2]
        for c in range(columns):
            if contour[row, c]:
                pixels[n], share = row * columns + c, here[c + 1] * QUARTER
                around[0, n] = share * (above[c + 1] + below[c + 1] + here[c] + here[c + 2])
                around[1, n] = share * (above[c] + above[c + 2] + below[c] + below[c + 2])
                around[2, n] = row == 0 or row == rows - 1 or c == 0 or c == columns - 1
                n += 1
    return contour.reshape(-1), pixels, around


@compiled
def advance(
    old: Floats,
    new: Floats,
    inputs: Floats,
    columns: int,
    keep: Floats,
    weights: Floats,
    coupling: Floats,
) -> None:
    """Leak each unit toward its input, then diffuse it to its four neighbours.

    ``old`` and ``new`` are (units, pixels), and may be the same array. A unit reads the input
    whose number is its own, modulo the number of inputs.
    """
    pixels = old.shape[1]
    padded = np.empty(pixels + 2 * columns, np.float32)  # the first and last rows are repeated
    above, here, below = padded[:pixels], padded[columns:], padded[2 * columns :]
    left, right = padded[columns - 1 :], padded[columns + 1 :]
    last, after = padded[pixels:], padded[pixels + columns :]
    has_left = np.ones(pixels + 1, np.float32)
    has_left[::columns] = 0
    has_right = has_left[1:]
    for unit in range(len(old)):
        source = unit % len(inputs)
        x, out, u = old[unit], new[unit], inputs[source]
        kept, weight, share = keep[unit], weights[source, unit], coupling[unit]
        for i in range(pixels):
            here[i] = kept * x[i] + (weight * u[i] + TINY)
        for i in range(columns):
            above[i], after[i] = here[i], last[i]
        for i in range(pixels):
            # The flux is clipped, so a unit smooths small differences and keeps large ones.
            y = here[i]
            across = has_left[i] * _clip(left[i] - y) + has_right[i] * _clip(right[i] - y)
            out[i] = y + share * (across + _clip(above[i] - y) + _clip(below[i] - y))


@compiled
def _gather(values: Floats, pixels: Indices, out: Floats) -> None:
    for n in range(len(pixels)):
        out[n] = values[pixels[n]]


@compiled
def columns_of(view: Floats, chosen: NDArray[np.int64]) -> Floats:
    """Return ``view[:, chosen]``, a row at a time."""
    out, indices = np.empty((len(view), len(chosen)), np.float32), chosen.astype(np.uint32)
    for k in range(len(view)):
        _gather(view[k], indices, out[k])
    return out


@compiled
def _roughness(x: Floats, columns: int) -> Floats:
    """Return the sum of each pixel's four distances to its neighbours, each cut at 1."""
    pixels = len(x)
    left, above = np.empty(pixels + 1, np.float32), np.empty(pixels + columns, np.float32)
    right, below, after, under = left[1:], above[columns:], x[1:], x[columns:]
    for i in range(pixels - 1):
        right[i] = _clip(abs(after[i] - x[i]))
    for i in range(pixels - columns):
        below[i] = _clip(abs(under[i] - x[i]))
    left[::columns] = above[:columns] = above[pixels:] = 0
    total = np.empty(pixels, np.float32)
    for i in range(pixels):
        total[i] = left[i] + right[i] + above[i] + below[i]
    return total


@compiled
def views(
    units: Floats, sign: Floats, direct: Floats, columns: int, pixels: Indices, around: Floats
) -> Floats:
    """Return what the readout sees of each contour pixel, as a column."""
    count, rough = len(pixels), (len(units) + 1) // 2
    view = np.empty((len(units) + len(around) + len(direct) + len(CUTS) + rough, count), np.float32)
    signs = sign[pixels]
    for unit in range(len(units)):
        x, out = units[unit], view[unit]
        if unit % 2 == 0:
            _gather(_roughness(x, columns), pixels, view[len(view) - rough + unit // 2])
        _gather(x, pixels, out)
        for n in range(count):
            # Times the pixel's sign, a unit says "stay" or "flip" in the same way on both sides.
            out[n] = signs[n] * out[n] / (abs(out[n]) + SQUASH)
    rest = view[len(units) :]
    for k in range(len(around)):
        for n in range(count):
            rest[k, n] = around[k, n]
    for k in range(len(direct)):
        _gather(direct[k], pixels, rest[len(around) + k])
    for k in range(len(CUTS)):
        cut, out = CUTS[k], rest[len(around) + len(direct) + k]
        for n in range(count):
            out[n] = around[0, n] > cut
    return view


@compiled
def expand(
    view: Floats,
    centre: Floats,
    spread: Floats,
    sources: NDArray[np.int64],
    weights: Floats,
    bias: Floats,
) -> Floats:
    """Return what a readout weighs: a constant, the standardised views, their lifted features."""
    width, count = view.shape
    design = np.empty((1 + width + len(bias), count), np.float32)
    design[0] = 1
    z, lifted = design[1:], design[1 + width :]
    for k in range(width):
        x, out, middle, scale = view[k], z[k], centre[k], ONE / spread[k]
        for n in range(count):
            out[n] = (x[n] - middle) * scale
    for k in range(len(bias)):
        a, b, c, d = z[sources[k, 0]], z[sources[k, 1]], z[sources[k, 2]], z[sources[k, 3]]
        wa, wb, wc, wd = weights[k, 0], weights[k, 1], weights[k, 2], weights[k, 3]
        out, offset = lifted[k], bias[k]
        for n in range(count):
            total = offset + wa * a[n] + wb * b[n] + wc * c[n] + wd * d[n]
            out[n] = total if total > ZERO else ZERO
    return design
