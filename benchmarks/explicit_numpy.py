"""The explicit scheme in plain NumPy: the tests' oracle, and the benchmark's peer."""

import math

import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter


def lattice(shape: tuple[int, int]) -> np.ndarray:
    """phi_0, negative on squares of 5x5 pixels at a pitch of 8."""
    p, q = shape
    n = 12 * math.ceil(max(p, q) / 8)
    y, x = np.mgrid[-2 : p + 2, -2 : q + 2]
    centres = ((y + math.floor(n / 2 - p / 2 - 6 + 0.5) - n // 2) % 8 == 0) & (
        (x + math.floor(n / 2 - q / 2 - 6 + 0.5) - 4) % 8 == 0
    )
    squares = maximum_filter(centres, 5)[2:-2, 2:-2]
    return distance_transform_edt(~squares) - distance_transform_edt(squares) + squares - 0.5


def curvature(p: np.ndarray) -> np.ndarray:
    here = p[1:-1, 1:-1]
    east, west, south, north = p[1:-1, 2:], p[1:-1, :-2], p[2:, 1:-1], p[:-2, 1:-1]
    px, py = east - west, south - north
    pxx, pyy = east + west - 2 * here, south + north - 2 * here
    pxy = (p[2:, 2:] - p[:-2, 2:] + p[2:, :-2] - p[:-2, :-2]) / 4
    slope = px * px + py * py
    bend = pxx * py * py - 2 * pxy * px * py + pyy * px * px
    found = np.zeros_like(p)
    np.divide(bend, slope, out=found[1:-1, 1:-1], where=slope > 0)
    return found


def evolve(
    image: np.ndarray,
    steps: int = 100,
    mu: float = 0.1,
    dt: float = 0.5,
    lambda1: float = 1,
    dtype: type = np.float32,
) -> np.ndarray:
    """The masks M_0 to M_steps of one grey image on a scale of 0 to 255."""
    grey, phi = image.astype(dtype), lattice(image.shape).astype(dtype)
    total = float(grey.sum(dtype=np.float64))
    masks = np.empty((steps + 1, *image.shape), bool)
    masks[0] = phi <= 0
    for step in range(1, steps + 1):
        outside = phi >= 0
        area, held = np.count_nonzero(outside), float((grey * outside).sum())
        c1, c2 = dtype(held / max(area, 1)), dtype((total - held) / max(grey.size - area, 1))
        k = curvature(phi)
        inside = (grey - c2) ** 2
        if lambda1 != 1:
            inside *= lambda1
        force = mu / (np.abs(k).max() or 1) * k + (inside - (grey - c1) ** 2)
        phi += dt / (np.abs(force).max() or 1) * force
        masks[step] = phi <= 0
    return masks
