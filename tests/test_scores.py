"""Measures and intervals against independent computations."""

import numpy as np
import pytest
import small
from scipy import stats

from echolevel.report.statistics import Measure, interval
from echolevel.report.tables.human import either_way
from echolevel.report.verdicts import positive


def test_intervals_match_scipys_bootstrap():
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


def test_comparisons_are_paired_and_seeds_have_a_spread():
    values = small.photographs(1)[0, 0] / 255
    assert (
        interval(Measure.mean_of(values + 0.01).draws() - Measure.mean_of(values).draws()).low
        > 0.009
    )
    assert Measure.mean_of([values, values + 0.1, values + 0.2]).estimate().sd == pytest.approx(0.1)


def test_a_few_images_decide_nothing():
    finding = positive("cells", "IoU", Measure.mean_of([0.2, 0.3]).draws())
    assert finding.sign == 0 and finding.text == "IoU = 25.00"


def test_human_masks_ignore_polarity():
    human = np.arange(16).reshape(1, 4, 4) < 4
    assert either_way(~human, human) == 1
    assert either_way(np.arange(16).reshape(1, 4, 4) >= 8, human) == 0.5
