"""95% intervals by the percentile bootstrap over test images."""

from functools import cache
from typing import NamedTuple

import numpy as np

from echolevel.evaluation.metrics import Array

RESAMPLES = 2000
FEWEST_IMAGES = 5  # with fewer, resampling would claim a certainty that is not there


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    sd: float | None = None  # over seeds, where there are several


@cache
def _weights(images: int) -> Array:
    """How often each image is drawn: first once each, then in every resample.

    All measures of one test split share these draws, which is what pairs a comparison.
    """
    resamples = RESAMPLES if images >= FEWEST_IMAGES else 0
    drawn = np.random.default_rng(0).multinomial(images, np.full(images, 1 / images), resamples)
    return np.vstack([np.ones(images), drawn])


def interval(draws: Array, sd: float | None = None) -> Estimate:
    """From any function of ``Measure.draws``."""
    finite = draws[1:][np.isfinite(draws[1:])]
    low, high = np.quantile(finite, [0.025, 0.975]) if len(finite) else (np.nan, np.nan)
    return Estimate(float(draws[0]), float(low), float(high), sd)


class Measure(NamedTuple):
    """A ratio of two sums over test images, averaged over seeds."""

    numerators: Array  # (seeds, images)
    denominators: Array  # (images,)

    @classmethod
    def mean_of(cls, values: Array | list[float]) -> "Measure":
        table = np.atleast_2d(values)
        return cls(table, np.ones(table.shape[1]))

    def draws(self) -> Array:
        """The measure on the test split, followed by its value in each resample."""
        weights = _weights(len(self.denominators))
        bottom = weights @ self.denominators
        return weights @ self.numerators.mean(0) / np.where(bottom > 0, bottom, np.nan)

    def estimate(self) -> Estimate:
        by_seed = self.numerators.sum(1) / (self.denominators.sum() or np.nan)
        return interval(self.draws(), float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None)
