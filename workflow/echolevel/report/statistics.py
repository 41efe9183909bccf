"""Estimates and their 95% intervals, which cover the choice of test images and of seeds.

A mean over seeds and images varies for two reasons, and each gets its own Student's t: the spread
of the seeds' scores, with very few degrees of freedom, and the spread over images. The two margins
are added in squares (Banerjee's interval), which holds its coverage with three seeds, where a
bootstrap over seeds does not. Without several seeds, the interval is a bootstrap over images.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from echolevel.evaluation.metrics import Array

TAIL = 0.025  # the chance that the truth lies beyond one given end of an interval
RESAMPLES = 2000
FEWEST_IMAGES = 5  # with fewer, an interval would claim a certainty that is not there
FEWEST_SEEDS = 3  # for a verdict on a trained model

Bounds = tuple[float, float]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    sd: float | None = None  # over seeds, where there are several


class Variance(NamedTuple):
    """An estimate of the variance of a mean, and its degrees of freedom."""

    value: float
    freedom: float

    @classmethod
    def of_mean(cls, values: Array) -> "Variance":
        return cls(float(values.var(ddof=1)) / len(values), len(values) - 1)

    @classmethod
    def total(cls, parts: Sequence["Variance"]) -> "Variance":
        """Of a sum of independent means, with Welch and Satterthwaite's degrees of freedom."""
        if not (value := sum(part.value for part in parts)):
            return cls(0, 1)
        return cls(value, 1 / sum((part.value / value) ** 2 / part.freedom for part in parts))

    def margin(self, tail: float) -> float:
        from scipy.special import stdtrit  # slow to import, and most figures never need it

        return float(-stdtrit(self.freedom, tail) * np.sqrt(self.value))


@cache
def _weights(images: int) -> Array:
    """How often each image is drawn: first once each, then in every resample.

    All measures of one test split share these draws, which is what pairs a comparison.
    """
    resamples = RESAMPLES if images >= FEWEST_IMAGES else 0
    drawn = np.random.default_rng(0).multinomial(images, np.full(images, 1 / images), resamples)
    return np.vstack([np.ones(images), drawn])


def _too_few_seeds(seeds: int) -> str | None:
    if seeds < FEWEST_SEEDS:
        return f"it needs {FEWEST_SEEDS} seeds of each trained model, and has {seeds}"
    return None


class Measure(NamedTuple):
    """A ratio of two sums over test images, averaged over seeds."""

    numerators: Array  # (seeds, images)
    denominators: Array  # (images,)
    #: Whether it is of a predictor that is not trained, so that one run of it is enough.
    baseline: bool = False

    @classmethod
    def mean_of(cls, values: Array | list[float], baseline: bool = False) -> "Measure":
        table = np.atleast_2d(values)
        return cls(table, np.ones(table.shape[1]), baseline)

    def by_seed(self) -> Array:
        return self.numerators.sum(1) / (self.denominators.sum() or np.nan)

    def by_image(self) -> Array:
        """(seeds, images) values whose mean is the ratio, and varies as it does (delta method)."""
        ratio, usual = self.by_seed()[:, None], self.denominators.mean() or np.nan
        return ratio + (self.numerators - ratio * self.denominators) / usual

    def draws(self) -> Array:
        """The measure on the test split, followed by its value in each resample of the images."""
        weights = _weights(len(self.denominators))
        bottom = weights @ self.denominators
        return weights @ self.numerators.mean(0) / np.where(bottom > 0, bottom, np.nan)

    def estimate(self) -> Estimate:
        by_seed = self.by_seed()
        sd = float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None
        return Contrast([(1, self)]).estimate()._replace(sd=sd)


class Contrast:
    """A weighted sum of measures on the same test images, each from training runs of its own."""

    def __init__(self, terms: Sequence[tuple[float, Measure]]) -> None:
        self.terms = terms
        tables = [weight * measure.by_image() for weight, measure in terms]
        paired = np.sum([table.mean(0) for table in tables], axis=0)
        self.value, self.count = float(paired.mean()), len(paired)
        seeded = [table for table in tables if len(table) > 1]
        self.seeds = [Variance.of_mean(table.mean(1)) for table in seeded]
        self.images = Variance(np.nan, 1)
        if self.count >= FEWEST_IMAGES:
            # The noise of one seed on one image is part of both spreads. It is counted with the
            # seeds, and taken out here.
            noise = sum(_interaction(table) / table.size for table in seeded)
            spread = Variance.of_mean(paired)
            self.images = Variance(max(spread.value - noise, 0), spread.freedom)

    def bounds(self, tail: float = TAIL) -> Bounds:
        margin = np.hypot(Variance.total(self.seeds).margin(tail), self.images.margin(tail))
        return float(self.value - margin), float(self.value + margin)

    def estimate(self) -> Estimate:
        """For a table. If no measure has several seeds, the interval covers only the images."""
        if self.seeds:
            return Estimate(self.value, *self.bounds())
        draws = np.sum([weight * measure.draws() for weight, measure in self.terms], axis=0)
        finite = draws[1:][np.isfinite(draws[1:])]
        low, high = np.quantile(finite, [TAIL, 1 - TAIL]) if len(finite) else (np.nan, np.nan)
        return Estimate(float(draws[0]), float(low), float(high))

    def lacking(self) -> str | None:
        """Why no verdict can rest on it, if so."""
        if self.count < FEWEST_IMAGES:
            return f"it needs {FEWEST_IMAGES} images, and has {self.count}"
        if not np.isfinite(self.value):
            return "the measure is undefined on these images"
        seeds = [len(measure.numerators) for _, measure in self.terms if not measure.baseline]
        return _too_few_seeds(min(seeds, default=FEWEST_SEEDS))


def _interaction(table: Array) -> float:
    """The variance that is left in a (seeds, images) table without its row and column means."""
    left = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    return float((left**2).sum()) / ((table.shape[0] - 1) * (table.shape[1] - 1))


def difference(first: Measure, second: Measure) -> Contrast:
    """One model's measure less another's."""
    return Contrast([(1, first), (-1, second)])


def difference_of_means(first: Sequence[Measure], second: Sequence[Measure]) -> Contrast:
    """The mean of some models' measures less the mean of others'."""
    sides = ((1, first), (-1, second))
    return Contrast([(sign / len(side), measure) for sign, side in sides for measure in side])


def difference_within(first: Measure, second: Measure) -> Contrast:
    """One measure less another of the same runs, paired over seeds as well as images."""
    return Contrast([(1, Measure.mean_of(first.by_image() - second.by_image(), first.baseline))])


class LogRatio:
    """The log of the ratio of two geometric means, from one value for each seed (Welch's t)."""

    def __init__(self, first: Sequence[float], second: Sequence[float]) -> None:
        # A gradient that overflowed counts as the largest number in single precision.
        sides = [np.fmin(side, float(np.finfo(np.float32).max)) for side in (first, second)]
        self.logs = [np.log(np.where(side > 0, side, np.nan)) for side in sides]
        self.value = float(self.logs[0].mean() - self.logs[1].mean())

    def bounds(self, tail: float = TAIL) -> Bounds:
        margin = Variance.total([Variance.of_mean(side) for side in self.logs]).margin(tail)
        return self.value - margin, self.value + margin

    def lacking(self) -> str | None:
        if not np.isfinite(self.value):
            return "a ratio needs values above 0"
        return _too_few_seeds(min(map(len, self.logs)))


class RangeDifference:
    """A measure's range over some settings of one model, less its range over others.

    Noise alone widens an observed range, the more so the more settings there are. So each range
    is bounded through the differences of all its pairs of settings, and the bounds are subtracted.
    """

    def __init__(self, first: Sequence[Measure], second: Sequence[Measure]) -> None:
        self.sides = [_pairs(side) for side in (first, second)]
        wide, narrow = (np.max([abs(pair.value) for pair in side]) for side in self.sides)
        self.value = float(wide - narrow)

    def bounds(self, tail: float = TAIL) -> Bounds:
        (low, high), (other_low, other_high) = (_range(side, tail / 2) for side in self.sides)
        return low - other_high, high - other_low

    def lacking(self) -> str | None:
        return next(filter(None, (pair.lacking() for side in self.sides for pair in side)), None)


def _pairs(settings: Sequence[Measure]) -> list[Contrast]:
    """The differences between all pairs of settings, with the seeds' variance pooled.

    Three seeds alone cannot bound the largest of dozens of differences. A pair that varies more
    than the others do keeps its own, larger variance.
    """
    pairs = [difference(*pair) for pair in combinations(settings, 2)]
    own = [Variance.total(pair.seeds).value for pair in pairs]
    freedom = max(1, sum(len(measure.numerators) - 1 for measure in settings))
    for pair, variance in zip(pairs, own, strict=True):
        pair.seeds = [Variance(max(variance, float(np.mean(own))), freedom)]
    return pairs


def _range(pairs: list[Contrast], tail: float) -> Bounds:
    """Bounds on the largest difference in size.

    The lower one fails if any pair's does, in either direction, so it has Bonferroni's correction.
    The upper one fails only if that of the truly largest pair does, so it needs none.
    """
    low = max(max(low, -high) for low, high in (p.bounds(tail / 2 / len(pairs)) for p in pairs))
    high = max(max(high, -low) for low, high in (p.bounds(tail) for p in pairs))
    return max(low, 0), high
