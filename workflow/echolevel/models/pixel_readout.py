"""The fitted half of the local echo state network: from a pixel's view to its logit of flipping."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from echolevel.models.logistic import Block, Doubles, fit_logistic, summarise
from echolevel.models.pixel_kernels import Floats, columns_of, expand

UNLIKELY = -6.5  # a pixel that the screen puts below this logit skips the full readout
CHUNK = 1024  # pixels lifted at a time, so that their features stay in the processor's cache


class Rows(NamedTuple):
    """Contour pixels sampled for the fit."""

    view: Floats  # (width, rows)
    flip: Floats  # (rows,), 1.0 where the pixel differs from the solver's next mask
    weight: Floats  # (rows,)


def in_chunks(parts: list[Rows]) -> list[Rows]:
    """Return the same rows in even pieces of at most ``CHUNK``."""
    columns = [np.concatenate(column, -1) for column in zip(*parts, strict=True)]
    count = len(columns[1]) // CHUNK + 1
    pieces = zip(*(np.array_split(column, count, -1) for column in columns), strict=True)
    return [Rows(*(x.copy() for x in piece)) for piece in pieces]


class Readouts(NamedTuple):
    """A model's weights as arrays on the CPU, under their names there."""

    centre: Floats
    spread: Floats
    lift_sources: np.ndarray
    lift_weights: Floats
    lift_bias: Floats
    screen: Floats
    readout: Floats

    def design(self, view: Floats, lifted: bool = True) -> Floats:
        bias = self.lift_bias if lifted else self.lift_bias[:0]
        return expand(view, self.centre, self.spread, self.lift_sources, self.lift_weights, bias)

    def logits(self, view: Floats, which: tuple[int, int]) -> Floats:
        """Return each view's logit of flipping. ``which`` is the readout and the phase."""
        screen = self.screen[which]
        slope = screen[1:] / self.spread
        logits = slope @ view + (screen[0] - slope @ self.centre)
        likely = (logits > UNLIKELY).nonzero()[0]
        for first in range(0, len(likely), CHUNK):
            chunk = likely[first : first + CHUNK]
            logits[chunk] = self.readout[which] @ self.design(columns_of(view, chunk))
        return logits

    def fit(
        self, which: tuple[int, int], rows: list[Rows], priors: list[Doubles], ridge: float
    ) -> list[Doubles]:
        """Fit one readout of one phase, and its screen. Return priors that include the rows."""

        def blocks(lifted: bool) -> Iterator[Block]:
            return (Block(self.design(view, lifted), flip, weight) for view, flip, weight in rows)

        summaries = []
        for w, prior in zip((self.screen, self.readout), priors, strict=True):
            best, hessian = fit_logistic(partial(blocks, w is self.readout), w[which], prior, ridge)
            w[which] = best
            summaries.append(summarise(prior, hessian, best, ridge))
        return summaries
