"""When to stop an evolution, and whether its mask has settled by then."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from echolevel.data.masks import Mask
from echolevel.data.reader import Grey
from echolevel.segmentation.threshold import otsu

INTERVAL = 10  # the steps over which a mask must stand still
STILL = 0.005  # the share of the smaller region that may change in that time
WORSE = 1.25  # an energy that is this many times a plain threshold's is not near a minimum


class Segmentation(NamedTuple):
    mask: Mask
    step: int  # of the evolution, which the mask is from
    settled: bool


def energy(image: Grey, mask: Mask, mu: float) -> float:
    """Chan-Vese's energy: the squared error about each region's mean, and mu times the outline."""
    regions = image[mask], image[~mask]
    error = sum(region.var(dtype=float) * region.size for region in regions if region.size)
    edges = np.count_nonzero(np.diff(mask, axis=0)) + np.count_nonzero(np.diff(mask, axis=1))
    return float(error + mu * edges * np.pi / 4)  # pixel edges overstate a curve by 4 / pi


def fit_test(image: Grey, mu: float) -> Callable[[Mask], bool]:
    """Standing still is not enough: so does a checkerboard whose regions have the same mean."""
    limit = WORSE * energy(image, image > otsu(image)[0], mu) + 1e-6
    return lambda mask: energy(image, mask, mu) <= limit


def first_at_rest(
    masks: Iterable[Mask], fits: Callable[[Mask], bool], to_the_end: bool = False
) -> Segmentation:
    """The first mask that stands still and fits, or else the last."""
    recent: deque[Mask] = deque(maxlen=INTERVAL + 1)

    def at_rest() -> bool:
        area = np.count_nonzero(mask := recent[-1])
        allowed = STILL * min(area, mask.size - area) * (len(recent) - 1) / INTERVAL
        return bool(np.count_nonzero(recent[0] != mask) <= allowed and fits(mask))

    for step, mask in enumerate(masks):
        recent.append(mask)
        if not to_the_end and step and step % INTERVAL == 0 and at_rest():
            return Segmentation(mask, step, True)
    return Segmentation(mask, step, at_rest())


def lowest_in_energy(masks: Iterable[Mask], image: Grey, mu: float) -> Segmentation:
    """The best mask of a roll-out, once the next steps have found no better one.

    The solver only descends. A model need not: it may flicker for ever, or drift away.
    """
    fits, least = fit_test(image, mu), np.inf
    for step, mask in enumerate(masks):
        if (found := energy(image, mask, mu)) < least * (1 - STILL / INTERVAL):
            least, best = found, Segmentation(mask, step, False)
        elif step >= best.step + INTERVAL and fits(best.mask):
            return best._replace(settled=True)
    return best
