"""Counts, measures and intervals against independent computations."""

import numpy as np
import pytest
import small
import torch
from hypothesis import given
from hypothesis.extra.numpy import arrays
from projects import read_csv
from scipy import stats

from echolevel.data.batches import Sequences
from echolevel.evaluation.counts import by_threshold
from echolevel.evaluation.evaluator import confusion
from echolevel.evaluation.metrics import THRESHOLDS, frame_score
from echolevel.models.saved import load_model
from echolevel.report.statistics import Measure, interval
from echolevel.report.tables.human import either_way
from echolevel.report.verdicts import positive


def by_sets(predicted, truth):
    a, b = (set(np.flatnonzero(mask)) for mask in (predicted, truth))
    if not a | b:
        return dict.fromkeys(["iou", "precision", "recall", "f1"], 1)
    p, r = (len(a & b) / len(side) if side else 0 for side in (a, b))
    return {
        "iou": len(a & b) / len(a | b),
        "precision": p,
        "recall": r,
        "f1": p and 2 * p * r / (p + r),
    }


@given(arrays(bool, (2, 3, 4)))
def test_frame_scores_match_set_arithmetic(pair):
    counts = confusion(*torch.tensor(pair).float()).numpy()
    for metric, expected in by_sets(*pair).items():
        assert frame_score(counts, metric) == pytest.approx(expected)


def test_threshold_counts_match_thresholding():
    torch.manual_seed(0)
    logits, truth = 3 * torch.randn(2, 5, 8, 8), torch.rand(2, 5, 8, 8).round()
    expected = [confusion((logits.sigmoid() > level).float(), truth).sum(1) for level in THRESHOLDS]
    assert torch.equal(by_threshold(logits, truth), torch.stack(expected, 1))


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


def test_a_table_row_matches_a_plain_loop_over_the_saved_model(built):
    model, settings = load_model(built.results / "models/samples/cgru/seed0")
    stores = {name: built.results / "data/samples" / name for name in ("images", "sequences")}
    image, masks = Sequences.load(stores, "test", torch.device("cpu")).batch(slice(None))
    with torch.no_grad():
        predicted = (model(image, masks[:, :-1], None)[0] > 0).numpy()
        own = masks[:, :1]
        for _ in range(10):
            own = torch.cat([own, (model(image, own, None)[0][:, -1:] > 0).float()], 1)
    truth, before = masks[:, 1:].numpy() > 0, masks[:, :-1].numpy() > 0
    table = read_csv(built.results / "tables/samples_scores.csv")
    frames = [
        by_sets(a, b)
        for pair in zip(predicted, truth, strict=True)
        for a, b in zip(*pair, strict=True)
    ]
    for metric in frames[0]:
        assert float(table["cgru"][metric]) == pytest.approx(
            np.mean([f[metric] for f in frames]), abs=1e-5
        )
    skill = 1 - (predicted != truth).sum() / (before != truth).sum()
    assert float(table["cgru"]["skill"]) == pytest.approx(skill, rel=1e-4)
    assert float(table["copy"]["skill"]) == 0
    ends = {"copy": before[:, 0], "cgru": own[:, -1].numpy()}
    for name in ends if settings["decoding"] == "threshold" else ["copy"]:
        iou = np.mean([by_sets(a, b)["iou"] for a, b in zip(ends[name], truth[:, -1], strict=True)])
        assert float(table[name]["rollout_iou"]) == pytest.approx(iou, abs=2e-3)
