"""The semi-implicit Chan-Vese update (Eqs 41 to 43, signs corrected), compiled by numba.

phi is single precision and carries a one-pixel border that repeats its edge. Only correctly
rounded operations are used, in a fixed order, so the masks do not depend on the number of threads.
"""

import numpy as np
from numpy.typing import NDArray

from echolevel.compiled import compiled

Floats = NDArray[np.float32]
Levels = NDArray[np.int32]
Masks = NDArray[np.bool_]

ETA = np.float32(1e-16)  # keeps 1 / |grad phi| finite where phi is flat
ONE = np.float32(1)
HALF = np.float32(0.5)
WHITE = 2**30  # region sums are integers on this scale, so their order does not matter


@compiled
def advance(image: Floats, phi: Floats, new: Floats, top: int, bottom: int, terms: Floats) -> None:
    """Write rows ``top`` to ``bottom`` of the next phi. ``image`` has a border as phi has."""
    c1, c2, mu, dt, lambda1, lambda2 = terms[0], terms[1], terms[2], terms[3], terms[4], terms[5]
    height, pitch = phi.shape[0] - 2, phi.shape[1]
    # One long run over the rows, borders included, vectorises better than a loop per row.
    first, last = (top + 1) * pitch + 1, (bottom + 1) * pitch - 1
    flat = phi.reshape(-1)
    here, grey = flat[first:last], image.reshape(-1)[first:last]
    left, right = flat[first - 1 : last], flat[first + 1 :]
    above, below = flat[first - pitch : last], flat[first + pitch :]
    out = new.reshape(-1)[first:last]
    for i in range(last - first):
        p = here[i]
        east, west, south, north = right[i] - p, left[i] - p, below[i] - p, above[i] - p
        across, down = (east - west) * HALF, (south - north) * HALF
        across, down = across * across + ETA, down * down + ETA
        e, w = np.sqrt(east * east + down), np.sqrt(west * west + down)
        s, n = np.sqrt(south * south + across), np.sqrt(north * north + across)
        # Every term is multiplied by the four gradient norms, which leaves a single division.
        ew, sn = e * w, s * n
        curvature = (east * w + west * e) * sn + (south * n + north * s) * ew
        stiffness = (e + w) * sn + (s + n) * ew
        inside, outside = grey[i] - c1, grey[i] - c2
        region = lambda2 * outside * outside - lambda1 * inside * inside
        norms = ew * sn
        # Written as an increment: in flat areas it is far below the rounding error of phi's sum.
        out[i] = p + dt * (mu * curvature + region * norms) / (
            (ONE + p * p) * norms + mu * dt * stiffness
        )
    for row in range(top + 1, bottom + 1):
        new[row, 0], new[row, pitch - 1] = new[row, 1], new[row, pitch - 2]
    for column in range(pitch):
        if top == 0:
            new[0, column] = new[1, column]
        if bottom == height:
            new[height + 1, column] = new[height, column]


@compiled
def observe(
    levels: Levels, phi: Floats, top: int, bottom: int, before: Masks, mask: Masks
) -> tuple[int, int]:
    """Write the rows' foreground to ``mask``; return the area and grey that it gained."""
    area = grey = 0
    for row in range(top, bottom):
        changed = False
        for column in range(mask.shape[1]):
            inside = phi[row + 1, column + 1] > 0
            mask[row, column] = inside
            changed |= inside != before[row, column]
        if changed:
            for column in range(mask.shape[1]):
                gain = np.int32(mask[row, column]) - np.int32(before[row, column])
                area += int(gain)
                grey += gain * levels[row, column]
    return area, grey


@compiled
def set_means(terms: Floats, area: int, grey: int, pixels: int, total: int) -> None:
    """Store c1 and c2, the mean grey inside and outside. An empty region's mean is 0."""
    terms[0] = grey / max(area, 1) / WHITE
    terms[1] = (total - grey) / max(pixels - area, 1) / WHITE


@compiled
def evolve(image: Floats, levels: Levels, start: Floats, terms: Floats, masks: Masks) -> None:
    """Fill ``masks`` with one image's whole evolution from the level set ``start``."""
    phi, new, terms = start.copy(), start.copy(), terms.copy()
    height, total = len(levels), levels.sum()
    area, grey = observe(levels, phi, 0, height, np.zeros_like(masks[0]), masks[0])
    for step in range(1, len(masks)):
        set_means(terms, area, grey, levels.size, total)
        advance(image, phi, new, 0, height, terms)
        phi, new = new, phi
        gained = observe(levels, phi, 0, height, masks[step - 1], masks[step])
        area, grey = area + gained[0], grey + gained[1]
