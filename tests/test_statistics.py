"""Intervals and verdicts, against SciPy and in seeded simulations whose truth is known."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from echolevel.report.statistics import (
    LogRatio,
    Measure,
    RangeDifference,
    difference,
    difference_of_means,
    difference_within,
)
from echolevel.report.verdicts import Comparison, Fact, not_tested, verdict


def scores(random, points, images=60, seed_sd=1, seeds=3):
    """The IoU of models that truly score 70 + ``points``, on one fresh test split.

    Images differ by 10 points, two models on one image by 3 more, and a seed on an image by 2.
    """
    models = len(points)
    table = (
        70
        + np.reshape(points, (-1, 1, 1))
        + random.normal(0, 10, images)
        + random.normal(0, 3 / 2**0.5, (models, 1, images))
        + random.normal(0, np.reshape(seed_sd, (-1, 1, 1)), (models, seeds, 1))
        + random.normal(0, 2, (models, seeds, images))
    )
    return [Measure.mean_of(rows / 100) for rows in table]


def reseeded(random, models, images):
    """One model, trained several times over with three other seeds each time."""
    (runs,) = scores(random, [0], images, seeds=3 * models)
    return [Measure.mean_of(rows) for rows in np.split(runs.numerators, models)]


def ranked(measures):
    return [Comparison("bsd", "IoU", difference(*pair)) for pair in combinations(measures, 2)]


def shares(trials, claim):
    """How often each verdict is given to ``claim(random)``."""
    random = np.random.default_rng(0)
    found = Counter(verdict(claim(random)).word for _ in range(trials))
    print({word: count / trials for word, count in found.items()})
    return Counter({word: count / trials for word, count in found.items()})


def test_one_seed_gets_scipys_bootstrap():
    random = np.random.default_rng(1)
    bottom = random.uniform(1, 9, 150)
    top = bottom * random.beta(2, 5, 150)
    expected = stats.bootstrap(
        (top, bottom),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        rng=2,
    )
    ours = Measure(top[None], bottom).estimate()
    assert ours[:3] == pytest.approx(
        (top.sum() / bottom.sum(), *expected.confidence_interval), abs=0.003
    )
    assert ours.sd is None


def test_seeds_alone_give_scipys_t_intervals():
    first, second = np.array([0.61, 0.64, 0.66]), np.array([0.5, 0.58, 0.51, 0.6])
    one, other = (Measure.mean_of(np.repeat(side[:, None], 9, 1)) for side in (first, second))
    alone = stats.ttest_1samp(first, 0).confidence_interval()
    assert one.estimate() == pytest.approx((first.mean(), *alone, first.std(ddof=1)))
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert difference(one, other).estimate()[1:3] == pytest.approx(welch)
    assert LogRatio(np.exp(first), np.exp(second)).bounds() == pytest.approx(welch)
    three = Measure.mean_of(other.numerators[:3])
    paired = stats.ttest_rel(first, second[:3]).confidence_interval()
    assert difference_within(one, three).bounds() == pytest.approx(paired)


def test_baselines_give_scipys_paired_t_interval():
    a, b, c = np.random.default_rng(0).random((3, 30))
    first, second, third = (Measure.mean_of(values, baseline=True) for values in (a, b, c))
    gap = difference_of_means([first, second], [third])
    assert gap.bounds() == pytest.approx(stats.ttest_rel((a + b) / 2, c).confidence_interval())
    assert gap.lacking() is None


@pytest.mark.parametrize("seed_sd", [0, 0.01, 0.05])
def test_the_interval_of_a_ratio_covers_seeds_and_images(seed_sd):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        bottom = random.uniform(1, 9, 60)
        share = random.beta(2, 6, 60) + random.normal(0, seed_sd, (3, 1))
        found = Measure(bottom * (share + random.normal(0, 0.02, (3, 60))), bottom).estimate()
        covered.append(found.low < 0.25 < found.high)
    print(np.mean(covered))
    assert 0.935 <= np.mean(covered) <= 0.985  # 0.935 is two standard errors under 0.95


@pytest.mark.parametrize("images", [40, 100])
@pytest.mark.parametrize("models, datasets, trials", [(2, 1, 4000), (5, 1, 500), (4, 4, 200)])
def test_a_model_against_itself_is_seldom_decided(models, datasets, trials, images):
    def claim(random):
        return [f for _ in range(datasets) for f in ranked(reseeded(random, models, images))]

    assert shares(trials, claim)["inconclusive"] >= 0.95


@pytest.mark.parametrize("images", [40, 100])
@pytest.mark.parametrize("gap, word", [(3, "supported"), (-3, "contradicted")])
def test_a_gap_of_three_points_is_found_in_most_trials(gap, word, images):
    assert shares(1000, lambda random: ranked(scores(random, [gap, 0], images)))[word] > 0.5


@pytest.mark.parametrize("images", [40, 100])
def test_a_gap_of_five_points_is_nearly_always_found(images):
    assert shares(1000, lambda random: ranked(scores(random, [5, 0], images)))["supported"] > 0.9


def ranges(first, second, seed_sd=1):
    def claim(random):
        both = scores(random, [*first, *second], seed_sd=seed_sd)
        return [Comparison("wsd", "range", RangeDifference(both[: len(first)], both[len(first) :]))]

    return claim


def test_more_or_noisier_settings_do_not_make_a_wider_range():
    assert shares(150, ranges([0] * 9, [0] * 2))["inconclusive"] >= 0.95
    assert shares(150, ranges([0] * 4, [0] * 3, [8, *[1] * 6]))["inconclusive"] >= 0.95
    assert shares(150, ranges([0, 10, 10, 0], [0, 5, 10]))["inconclusive"] >= 0.95


def test_a_wider_range_is_found():
    assert shares(100, ranges([0, 3, 6, 9, 12], [0, 1, 1, 2]))["supported"] > 0.8
    assert shares(100, ranges([0, 1, 1, 2], [0, 3, 6, 9, 12]))["contradicted"] > 0.8


def gap_of(points, spread=0.1, seeds=3, images=8):
    """A comparison with a baseline, whose 95% interval is ``points`` +- 2.48 ``spread``."""
    by_seed = 50 + points + spread * np.linspace(-1, 1, seeds)
    model = Measure.mean_of(np.repeat(by_seed[:, None], images, 1) / 100)
    baseline = Measure.mean_of([0.5] * images, baseline=True)
    return Comparison("bsd", "IoU of cgru against copy", difference(model, baseline))


@pytest.mark.parametrize(
    "findings, word, evidence",
    [
        ([gap_of(9), gap_of(3, 1)], "supported", "copy: +3.0 points (95% interval +0.5 to +5.5)"),
        ([gap_of(3, 1)] * 20, "supported", "+3.0 points"),
        ([gap_of(9), gap_of(2, 1)], "inconclusive", "-0.5 to +4.5), which could be chance"),
        ([gap_of(0.5)], "inconclusive", "too small to count"),
        ([gap_of(-0.5)], "inconclusive", "too small to count"),
        ([gap_of(0.5)._replace(smallest=0.002)], "supported", "+0.5 points"),
        ([gap_of(-3, 1)], "contradicted", "-3.0 points"),
        ([gap_of(-3, 1), gap_of(9)], "inconclusive", "chance among 2 comparisons"),
        ([gap_of(9, seeds=2), gap_of(9)], "not tested", "3 seeds of each trained model, and has 2"),
        ([gap_of(9, seeds=1), gap_of(-9)], "contradicted", "-9.0 points"),
        ([gap_of(9, images=4)], "not tested", "needs 5 images, and has 4"),
        ([gap_of(np.nan)], "not tested", "undefined"),
        ([not_tested("it needs a sweep")], "not tested", "it needs a sweep"),
        ([], "not tested", "none of the results"),
        ([Fact("wsd", "forgets", -1), Fact("bsd", "stays", 1)], "contradicted", "forgets; bsd: st"),
    ],
)
def test_verdicts_give_their_reasons(findings, word, evidence):
    found = verdict(findings)
    assert found.word == word and evidence in found.evidence


@pytest.mark.parametrize(
    "seconds, word, evidence",
    [
        ([20, 21, 19], "supported", "2 times as much (95% interval 1.8 to 2.21)"),
        ([5, 5.1, 4.9], "contradicted", "0.5 times"),
        ([10.5, 10.5, 10.5], "inconclusive", "1.05 times"),
        ([np.inf, np.nan, np.inf], "supported", "3.4e+37 times"),
        ([20], "not tested", "has 1"),
        ([0, 1, 2], "not tested", "above 0"),
    ],
)
def test_ratios(seconds, word, evidence):
    found = verdict([Comparison("bsd", "CPU time", LogRatio(seconds, [10, 10.3, 9.7]))])
    assert found.word == word and evidence in found.evidence
