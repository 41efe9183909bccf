"""The scores ten steps ahead and boundary F1, against plain loops and SciPy."""

import numpy as np
import pytest
import small
import torch
from hypothesis import given
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from scipy.spatial.distance import cdist

from echolevel.config.training import Target
from echolevel.evaluation.ahead import best_decoding
from echolevel.evaluation.boundary import boundary_counts
from echolevel.evaluation.counts import Counts
from echolevel.evaluation.metrics import boundary_f1
from echolevel.evaluation.summary import summarise
from echolevel.models.base import Model
from echolevel.models.baselines import Copy
from echolevel.models.rollout import Decoder

AHEAD = {"ahead_iou", "change_intersection", "change_union"}


class Drifting(Model):
    """Depends on every mask that it was fed, and overwrites the state that it is given."""

    def forward(self, image, masks, state):
        (memory,) = state or (torch.zeros_like(image),)
        logits = []
        for mask in masks.unbind(1):
            memory.mul_(0.9).add_(mask.roll(1, -1) - 0.5)
            logits.append(memory + 0.5 * image)
        return torch.stack(logits, 1), (memory,)


def counts_of(model, data, decoding="threshold", **target):
    counts = Counts(model, len(data), decoding, Target(**target))
    counts.add(data)
    return counts.arrays


@pytest.mark.parametrize("decoding", ["threshold", "accumulate:0.65"])
def test_ahead_scores_match_a_loop_that_replays_each_sequence(decoding):
    data, model = small.sequences(5, steps=35, size=32), Drifting()
    summary = summarise(counts_of(model, data, decoding))
    image, masks = data.batch(slice(None))
    ends = []
    for start in (0, 10, 20):
        fed, decode = masks[:, : start + 1], Decoder(decoding)
        for _ in range(10):
            own = decode(model(image, fed, None)[0][:, -1], fed[:, -1])
            fed = torch.cat([fed, own[:, None]], 1)
        ends.append(fed[:, -1])
    predicted, solver = torch.stack(ends, 1).numpy() > 0, masks.numpy() > 0
    truth = solver[:, [10, 20, 30]]
    both, either, changed = predicted & truth, predicted | truth, truth != solver[:, [0, 10, 20]]
    assert summary["ahead_iou"] == pytest.approx((both.sum((2, 3)) / either.sum((2, 3))).mean(1))
    assert np.array_equal(summary["change_intersection"], (both & changed).sum((1, 2, 3)))
    assert np.array_equal(summary["change_union"], (either & changed).sum((1, 2, 3)))
    assert 0 < summary["change_intersection"].sum() < summary["change_union"].sum()
    assert np.array_equal(summary["iou"], summarise(counts_of(model, data, None))["iou"])


class Hesitant(Model):
    """Gives every background pixel a chance of a tenth to flip, and none to the foreground."""

    def forward(self, image, masks, state):
        return masks.clamp(0.1, 1 - 1e-6).logit(), ()


@pytest.mark.parametrize("fills, best", [(True, "accumulate:0.65"), (False, "threshold")])
def test_the_decoding_that_is_best_ten_steps_ahead_is_chosen_and_used(fills, best):
    masks = np.zeros((2, 11, 16, 16), bool)
    masks[..., :8], masks[:, -1, :, 8:] = True, fills
    data = small.held(small.photographs(2, 16), masks)
    assert best_decoding(Hesitant(), data, ["sample", "threshold", "accumulate:0.65"]) == best
    counts = Counts(Hesitant(), 2, "sample", Target(), ahead_decoding=best)
    counts.add(data)
    assert summarise(counts.arrays)["ahead_iou"].tolist() == [1, 1]


def test_copy_gets_no_changed_pixel_right():
    summary = summarise(counts_of(Copy(), small.sequences(2, steps=10, size=32)))
    assert not summary["change_intersection"].any() and summary["change_union"].all()


def test_the_measures_are_left_out_where_they_do_not_apply():
    data = small.sequences(2, steps=9, size=32)
    short = summarise(counts_of(Copy(), data))
    assert best_decoding(Copy(), data, ["threshold"]) is None
    assert "boundary_f1" in short and not AHEAD & set(short)
    data = small.sequences(2, steps=12, size=32)
    one_frame = summarise(counts_of(Copy(), data, None, target_frame=12, input_frames=11))
    assert not (AHEAD | {"boundary_f1"}) & set(one_frame)


def by_distances(predicted, truth):
    a, b = (
        np.argwhere(mask & ~ndimage.binary_erosion(mask, border_value=1))
        for mask in (predicted, truth)
    )
    if not (len(a) and len(b)):
        return float(len(a) == len(b))
    near = cdist(a, b, "chebyshev") <= 1
    precision, recall = near.any(1).mean(), near.any(0).mean()
    return precision and 2 * precision * recall / (precision + recall)


@given(arrays(bool, (2, 6, 7)))
def test_boundary_f1_matches_distances_between_boundary_pixels(pair):
    counts = boundary_counts(*torch.tensor(pair)).numpy()
    assert boundary_f1(counts) == pytest.approx(by_distances(*pair))


def test_boundary_f1_is_the_mean_over_an_images_next_steps():
    data, model = small.sequences(2, steps=12, size=32), Drifting()
    batch = data.batch(slice(None))
    predicted, truth = small.teacher_forced(model, batch).numpy() > 0, batch.masks.numpy() > 0
    expected = [np.mean(list(map(by_distances, predicted[i], truth[i, 1:]))) for i in range(2)]
    assert summarise(counts_of(model, data))["boundary_f1"] == pytest.approx(expected)
