"""The explicit Chan-Vese update that the thesis's own code ran, compiled by numba.

Here phi is negative inside, as in that code, and the grey scale is 0 to 255. Each step is

    F = mu K / max|K| + lambda1 (I - inside)^2 - lambda2 (I - outside)^2
    phi += dt F / max|F|

where K is the curvature, and inside and outside are the regions' mean greys.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolevel.compiled import compiled
from echolevel.solver.kernel import Floats, Masks

#: F without its curvature term is a quadratic in grey. These are its coefficients, highest first.
Fit = tuple[np.float32, np.float32, np.float32]

ZERO, HALF, TWO = np.float32(0), np.float32(0.5), np.float32(2)
TINY = np.float32(1e-30)  # turns 0 / 0 into 0 where phi is flat
BLOCK = 1024  # pixels that are handled together
UNIT = np.float32(2**13)  # grey is summed in whole multiples of 1 / UNIT; a block's sum fits int32


class State(NamedTuple):
    """One image's evolution. Every array of pixels is flat."""

    width: int
    grey: Floats
    phi: Floats
    curvature: Floats
    interior: Masks  # false on the image's frame
    darkest: Floats  # of each block
    brightest: Floats
    sums: NDArray[np.int64]  # the area inside, its sum of grey, and the whole image's


def begin(grey: Floats, start: Floats) -> State:
    """The state before the first step, from a (height, width) image and phi_0."""
    interior = np.zeros(grey.shape, bool)
    interior[1:-1, 1:-1] = True
    width, grey, phi = grey.shape[1], grey.ravel(), start.flatten()
    blocks = np.arange(0, len(grey), BLOCK)
    return State(
        width,
        grey,
        phi,
        np.zeros_like(phi),
        interior.ravel(),
        np.minimum.reduceat(grey, blocks),
        np.maximum.reduceat(grey, blocks),
        _sums(grey, phi),
    )


@compiled
def _sums(grey: Floats, phi: Floats) -> NDArray[np.int64]:
    area = held = total = 0
    for i in range(len(phi)):
        level = int(grey[i] * UNIT)
        area, held, total = area + (phi[i] < 0), held + (phi[i] < 0) * level, total + level
    return np.array([area, held, total])


@compiled
def _larger(bits: np.int32, value: np.float32) -> np.int32:
    """A running maximum of magnitudes, kept as bits because only integer maxima vectorise."""
    return max(bits, np.float32(abs(value)).view(np.int32))


@compiled
def _divide(weight: np.float32, bits: np.int32) -> np.float32:
    """``weight`` over a maximum from ``_larger``, or 0 if that is 0."""
    largest = np.int32(bits).view(np.float32)
    return weight / largest if largest > TINY else ZERO


@compiled
def _curvature(state: State) -> np.int32:
    """Write K, and return the bits of max|K|."""
    phi, width, bits = state.phi, state.width, np.int32(0)
    # One long run over the rows vectorises better than a loop per row.
    above, here, below = phi, phi[width:], phi[2 * width :]
    interior, out = state.interior[width + 1 :], state.curvature[width + 1 :]
    for i in range(len(below) - 2):
        west, p, east, north, south = here[i], here[i + 1], here[i + 2], above[i + 1], below[i + 1]
        px, py = east - west, south - north
        pxx, pyy = east + west - TWO * p, south + north - TWO * p
        # The signs are those of the thesis's code, not those of the mixed derivative.
        twice_pxy = ((below[i + 2] - above[i + 2]) + (below[i] - above[i])) * HALF
        bend = (pxx * py - twice_pxy * px) * py + pyy * (px * px)
        out[i] = k = bend / (px * px + (py * py + TINY)) * np.float32(interior[i])
        bits = _larger(bits, k)
    return bits


@compiled
def _at(grey: np.float32, fit: Fit) -> np.float32:
    return (fit[0] * grey + fit[1]) * grey + fit[2]


@compiled
def _largest_force(state: State, fit: Fit, weight: np.float32, mu: np.float32) -> np.int32:
    """The bits of max|F|.

    With equal lambdas the fit is linear in grey, so a block's darkest and brightest pixels bound
    it. The curvature adds at most mu, so most blocks cannot hold the maximum and are skipped.
    """
    bounds = np.empty_like(state.darkest)
    for block in range(len(bounds)):
        dark, bright = _at(state.darkest[block], fit), _at(state.brightest[block], fit)
        bounds[block] = max(abs(dark), abs(bright))
    least = 0.999 * bounds.max() - 2 * mu if fit[0] == 0 else 0  # 0.999 allows for rounding
    bits = np.int32(0)
    for block in range(len(bounds)):
        if bounds[block] >= least:
            grey, k = state.grey[block * BLOCK :][:BLOCK], state.curvature[block * BLOCK :]
            for i in range(len(grey)):
                bits = _larger(bits, weight * k[i] + _at(grey[i], fit))
    return bits


@compiled
def advance(state: State, terms: Floats, masks: Masks) -> None:
    """Take one step for each of ``masks``, and write its foreground there."""
    mu, dt, lambda1, lambda2 = terms[2], terms[3], terms[4], terms[5]
    sums, pixels = state.sums, len(state.phi)
    for step in range(len(masks)):
        inside = sums[1] / max(sums[0], 1) / UNIT
        outside = (sums[2] - sums[1]) / max(pixels - sums[0], 1) / UNIT
        fit = (
            lambda1 - lambda2,
            np.float32(2 * (lambda2 * outside - lambda1 * inside)),
            np.float32(lambda1 * inside**2 - lambda2 * outside**2),
        )
        weight = _divide(mu, _curvature(state))
        rate = _divide(dt, _largest_force(state, fit, weight, mu))
        sums[:2], flat = 0, masks[step].reshape(-1)
        for first in range(0, pixels, BLOCK):
            grey, k = state.grey[first : first + BLOCK], state.curvature[first:]
            phi, mask = state.phi[first:], flat[first:]
            area = held = np.int32(0)
            for i in range(len(grey)):
                phi[i] = p = phi[i] + rate * (weight * k[i] + _at(grey[i], fit))
                mask[i] = p <= 0
                area = np.int32(area + (p < 0))
                held = np.int32(held + (p < 0) * np.int32(grey[i] * UNIT))
            sums[0] += area
            sums[1] += held
