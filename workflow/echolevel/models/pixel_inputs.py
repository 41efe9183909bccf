"""What the local echo state network is given: one function for each of its variants."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from echolevel.config.options import LocalESNOptions
from echolevel.models.pixel_kernels import Floats

INPUTS = 6  # the first half feeds the slow units, and the second half the fast ones


class Frame(NamedTuple):
    """One image at one step. Each array but the last has a value per pixel."""

    image: Floats  # with mean 0 and a range of 4
    sign: Floats  # the mask, as -1.0 and 1.0
    change: Floats  # the sign less the one before
    contour: Floats  # 1.0 where a side neighbour has the other sign
    total: Floats  # (1,), a sum over the steps so far, which a function below may add to


#: The units' inputs, then what the readout sees directly. A number stands for every pixel.
Signals = list[Floats | float]


def region_terms(frame: Frame) -> Signals:
    """The informed variant is handed the solver's region force."""
    image, sign, change, contour, total = frame
    # The image adds up to zero, so one sum serves both regions. An empty one has the mean 0.
    area = (len(sign) + float(sign.sum())) / 2
    excess = float(image @ sign) / 2 if 0 < area < len(sign) else 0
    inside, outside = excess / max(area, 1), -excess / max(len(sign) - area, 1)
    gap, level = inside - outside, image - (inside + outside) / 2
    # The first gap is tiny, yet its sign decides which region ends as foreground. A few wrong
    # flips could overturn the present gap, but not the sum of all of them.
    total[0] += gap
    force, lean = gap * level, level * np.sign(total[0])
    inputs: Signals = [force, force, lean, sign, change, force * contour]
    return [*inputs, force * sign, lean * sign, abs(gap), math.log(abs(gap) + 1e-3)]


def pooled_products(frame: Frame) -> Signals:
    """The data-driven variant gets three units' means over the image, and their products."""
    image, sign, change, contour, total = frame
    # Diffusion leaves a unit's mean as it is, so each unit is pooled before it is formed. Two have
    # no memory, and read the sign and the image times the sign. The third adds the second up.
    balance, overlap = float(sign.sum()) / len(sign), float(image @ sign) / len(sign)
    total[0] += overlap
    # Means are tiny under a checkerboard, so a steep tanh and a logarithm bring them out.
    now, so_far = 2 * overlap * image, math.tanh(1000 * total[0]) * image
    inputs: Signals = [now, balance, so_far, sign, change, now * contour]
    size = abs(overlap)
    return [*inputs, now * sign, so_far * sign, size, math.log(size + 1e-3), balance * sign]


def local_products(frame: Frame) -> Signals:
    """Without pooling, a pixel gets nothing from beyond its neighbours."""
    image, sign, change, contour, _ = frame
    signed = image * sign
    return [image, signed, image * contour, sign, change, image * change, signed, image, sign]


def signals_for(options: LocalESNOptions) -> Callable[[Frame], Signals]:
    if options.informed:
        return region_terms
    return pooled_products if options.pooling else local_products
