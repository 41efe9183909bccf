"""Counts and scores against independent computations."""

import numpy as np
import pytest
import small
import torch
from hypothesis import given
from hypothesis.extra.numpy import arrays
from projects import read_csv

from echolevel import chan_vese
from echolevel.config.training import Target
from echolevel.data.batches import PART, Sequences, Stream
from echolevel.evaluation.counts import Counts, by_threshold
from echolevel.evaluation.inference import confusion, next_step
from echolevel.evaluation.metrics import THRESHOLDS, frame_score
from echolevel.evaluation.score_baselines import best_switch
from echolevel.evaluation.summary import summarise
from echolevel.models.baselines import Checkerboard, Copy, Threshold, Thumbnail, WhiteNoise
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


@given(arrays(bool, (2, 3, 4)))
def test_macro_scores_are_the_mean_over_both_classes(pair):
    counts = confusion(*torch.tensor(pair).float()).numpy()
    for metric in ("precision", "recall", "f1"):
        expected = (by_sets(*pair)[metric] + by_sets(*~pair)[metric]) / 2
        assert frame_score(counts, f"macro_{metric}") == pytest.approx(expected)


def summary_of(model, data):
    counts = Counts(model, len(data), None, Target())
    counts.add(data)
    return summarise(counts.arrays)


def test_swapping_images_shows_whether_a_model_uses_them():
    data = small.sequences(6, steps=30, size=32)
    blind, seeing = summary_of(Copy(), data), summary_of(Threshold(), data)
    assert np.array_equal(blind["swapped_iou"], blind["iou"])
    assert seeing["swapped_iou"].mean() < seeing["iou"].mean() - 0.03
    image, masks = data.batch(slice(None))
    predicted = Threshold()(image[2:3], masks[3:4, :-1], None)[0][0].numpy() > 0
    frames = [by_sets(*pair)["iou"] for pair in zip(predicted, masks[3, 1:].numpy(), strict=True)]
    assert seeing["swapped_iou"][3] == pytest.approx(np.mean(frames))


def test_no_part_of_a_stream_is_too_small_to_swap_in():
    stream = Stream.__new__(Stream)
    stream.count, stream.load = PART + 1, lambda start, stop: range(start, stop)
    parts = list(stream)
    assert [row for part in parts for row in part] == list(range(PART + 1))
    assert min(map(len, parts)) > 1


def test_likeness_to_the_start_does_not_reward_correct_frames():
    torch.manual_seed(0)
    masks = np.random.default_rng(0).random((2, 2, 32, 32)) > 0.5
    data = small.held(small.photographs(2, 32), masks.repeat([11, 10], axis=1))
    # Half of the frames are M_0, and copy is wrong in only one of the ten others.
    for model, kept, bias in ((Checkerboard(), 1, 1), (Copy(), 0.1, 0.1), (WhiteNoise(), 0.5, 0)):
        summary = summary_of(model, data)
        assert summary["start_kept"] == pytest.approx([kept] * 2, abs=0.03)
        assert summary["start_bias"] == pytest.approx([bias] * 2, abs=0.03)


def test_the_thumbnail_switches_at_the_best_step():
    images = small.photographs(4, 32)
    data = small.held(images, chan_vese(images, 70)[:, ::3])
    scores = [next_step(Thumbnail(step), data)[0]["iou"] for step in range(data.steps + 1)]
    assert 0 < best_switch([data]) == np.argmax(scores) < data.steps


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
