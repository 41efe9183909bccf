"""Counts and scores against independent computations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis.extra.numpy import arrays
from projects import read_csv

from echolevel.data.batches import Sequences
from echolevel.evaluation.counts import by_threshold
from echolevel.evaluation.inference import confusion
from echolevel.evaluation.metrics import THRESHOLDS, frame_score
from echolevel.models.saved import load_model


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
    for name in ends if settings.decoding == "threshold" else ["copy"]:
        iou = np.mean([by_sets(a, b)["iou"] for a, b in zip(ends[name], truth[:, -1], strict=True)])
        assert float(table[name]["rollout_iou"]) == pytest.approx(iou, abs=2e-3)
