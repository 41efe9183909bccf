"""The parts of the segmenters that learn from masks, each against an independent oracle."""

import time

import numpy as np
import pytest
import torch
from drawn import discs, iou
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import confusion_matrix

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.fitting import choice, forest, rls
from echolevel.fitting.budget import Budget
from echolevel.fitting.choice import fit_kind, hold_back
from echolevel.fitting.muon import orthogonalised
from echolevel.fitting.region_terms import RegionTerms
from echolevel.fitting.scoring import confusion
from echolevel.fitting.tiles import tiled
from echolevel.fitting.view import Scene, choose_view

RANDOM = np.random.default_rng(0)


def test_the_stored_forest_predicts_as_scikit_learn_does():
    rows = RANDOM.normal(size=(900, 5)).astype(np.float32)
    peer = RandomForestClassifier(7, min_samples_leaf=3, random_state=0)
    peer.fit(rows[:600], rows[:600, 0] * rows[:600, 1] > RANDOM.normal(size=600) / 4)
    ours = forest.mean_chance(rows, **forest.as_arrays(peer))
    assert ours == pytest.approx(peer.predict_proba(rows)[:, 1], abs=1e-6)


def test_region_terms_of_two_flat_colours():
    inside = torch.zeros(1, 1, 64, 64)
    inside[..., :24] = 1
    regions = RegionTerms(torch.tensor([1.0, 0, 2])[:, None, None] * inside - 0.5)
    sign = 2 * inside - 1
    assert torch.allclose(regions.histogram_ratio(inside), sign * np.log(1001) / 2, atol=1e-3)
    assert torch.allclose(regions.histogram_ratio(1 - inside), -regions.histogram_ratio(inside))
    force = regions.local_force(inside, 4)
    assert torch.allclose(force[..., 22:26], sign[..., 22:26], atol=0.1)
    assert force[..., 40:].abs().max() < 1e-4  # far from the contour, there is no contrast


def test_tiles_leave_no_seam():
    def blurred(batch):
        return [torch.from_numpy(ndimage.uniform_filter(batch[:, :1].numpy(), (1, 1, 41, 41)))]

    pixels = RANDOM.random((900, 500))
    whole = blurred(torch.from_numpy(Scene.of(pixels, pixels.shape).colour())[None])[0][0, 0] > 0
    same = tiled(blurred, View())(pixels, None, False)[0] == whole.numpy()
    assert same[:-20, :-20].mean() > 0.9999  # the far edges see the padding


def test_muon_keeps_a_gradients_directions_and_evens_out_their_sizes():
    gradient = torch.tensor(RANDOM.normal(size=(16, 60)) * np.linspace(1, 8, 16)[:, None]).float()
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    within = left.T @ orthogonalised(gradient).float() @ right.T
    assert (within - torch.eye(16)).abs().max() < 0.35


def test_counts_leave_out_the_void_and_do_not_choose_the_better_side():
    found, truth, void = RANDOM.random((3, 30, 40)) < [[[0.5]], [[0.3]], [[0.2]]]
    example = Example("", found, truth, void)
    (tn, fp), (fn, tp) = confusion_matrix(truth[~void], found[~void])
    assert list(confusion(found.repeat(3, 0).repeat(3, 1), example)) == [tp, fp, fn, tn]
    assert confusion(~truth, example)[0] == 0


def scene(left, right, shape=(300, 400)):
    mask = np.zeros(shape, bool)
    mask[60:260, left:right] = True
    return Example("", mask * 1.0, mask, np.zeros_like(mask))


def test_the_view_follows_the_size_and_place_of_the_objects():
    assert choose_view([scene(100, 300)]) == View(whole_frame=True)
    assert choose_view([scene(10, 180)]) == View(whole_frame=True, mirror=False)
    assert choose_view([discs(0, (400, 400), radius=5)]) == View()
    assert choose_view([discs(0, (1200, 1200), radius=60)]).shrink > 1


def test_copies_and_groups_are_held_back_together():
    examples = [discs(index % 4)._replace(name=f"p{index % 2}/{index}") for index in range(8)]
    assert [example.name for example in hold_back(examples, None)[1]] == ["p1/3", "p1/7"]
    assert {example.name[:2] for example in hold_back(examples, "folder")[1]} == {"p1"}
    assert hold_back([discs(0), discs(0)], None)[1] == []


@pytest.mark.parametrize("kind", ["forest", "fitted_esn", "unet"])
def test_void_pixels_teach_nothing(kind):
    """Most of the object is unlabelled, and would otherwise be learnt as ground."""
    whole = discs(0, (96, 300), count=20)
    void = np.indices(whole.mask.shape)[1] > 90
    scribbled = whole._replace(mask=whole.mask & ~void, void=void)
    predict = fit_kind(kind, [scribbled], View(), Budget(3), 0).predictor()
    assert iou(predict(discs(1).pixels, None, False)[0], discs(1).mask) > 0.75


def test_a_seed_repeats_its_weights_and_the_reservoir_takes_no_gradient(monkeypatch):
    def weights(kind, seed):
        return fit_kind(kind, [discs(0)], View(), Budget(0.2), seed).weights

    for kind, name in (("fitted_rls", "head.weight"), ("fitted_esn", "readouts")):
        first, again, other = (weights(kind, seed)[name] for seed in (0, 0, 1))
        assert np.array_equal(first, again) and not np.array_equal(first, other)
        monkeypatch.delattr(torch.autograd, "backward", raising=False)


def test_training_follows_the_clock_on_a_slow_machine(monkeypatch):
    clock = iter(range(10**6))  # a second for each update
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    weights = rls.fit([discs(0)], View(), Budget(10, deadline=12), 0)
    assert weights["norms.0.num_batches_tracked"] == 12


@pytest.mark.parametrize(
    "scores, winner",
    [((0.9, 0.8), "otsu"), ((0.81, 0.8), "unet"), ((0.5, 0.8), "unet"), ((1, 0.99), "otsu")],
)
def test_a_peer_wins_unless_a_network_is_close_behind(scores, winner, monkeypatch):
    given = iter(scores)
    monkeypatch.setattr(choice, "mean_iou", lambda predict, examples: next(given))
    fitted = choice.choose_and_fit([discs(0), discs(1)], ["otsu", "unet"], Budget(0.1), 0)
    assert fitted.settings.fitted == winner
