"""The local echo state network, and the logistic fit behind its readout."""

import numpy as np
import pytest
import small
import torch
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize
from scipy.special import expit

from echolevel.models.base import Batch
from echolevel.models.local_esn import OWN
from echolevel.models.logistic import fit_logistic, summarise
from echolevel.models.pixel_reservoir import roughness
from echolevel.models.rollout import roll_out
from echolevel.solver.evolution import chan_vese

STEPS = 70
SMALL = {"units": 18, "features": 48, "phases": 2, "phase_steps": 45}


def regression(rows):
    random = torch.Generator().manual_seed(0)
    features = torch.randn(rows, 5, generator=random)
    chance = (features @ torch.tensor([2.0, -1, 0, 0.5, 1])).sigmoid()
    labels = torch.bernoulli(chance, generator=random)
    return features, labels, 0.1 + 3 * torch.rand(rows, generator=random)


def solve(data, start=0.0, prior=None):
    prior = torch.zeros(5, 6) if prior is None else prior
    return fit_logistic(*data, torch.full((5,), start), prior, ridge=20, tolerance=1e-9)


@pytest.mark.parametrize("start", [0.0, -8.0])
def test_logistic_fit_matches_scipy(start):
    data = regression(3000)
    x, y, weights = (column.double().numpy() for column in data)

    def objective(w):
        value = weights @ (np.logaddexp(0, x @ w) - y * (x @ w)) + 10 * w @ w
        return value, x.T @ (weights * (expit(x @ w) - y)) + 20 * w

    oracle = minimize(objective, np.zeros(5), jac=True).x
    np.testing.assert_allclose(solve(data, start)[0], oracle, atol=1e-3)


def test_a_summary_stands_in_for_its_rows():
    data = regression(4000)
    first, rest = ([column[part] for column in data] for part in (slice(3700), slice(3700, None)))
    w, hessian = solve(first)
    prior, whole = summarise(torch.zeros(5, 6), hessian, w, ridge=20), solve(data)[0]
    assert (solve(rest, prior=prior)[0] - whole).abs().max() < 0.005
    assert (solve(rest)[0] - whole).abs().max() > 0.3


def solved(count, seed, shape=(24, 32)):
    noise = np.random.default_rng(seed).normal(size=(count, *shape))
    images = np.tanh(20 * gaussian_filter(noise, (0, 3, 3)))
    masks = chan_vese(images, STEPS, threads=1)
    return Batch(torch.from_numpy(images).float(), torch.from_numpy(masks).float())


def build(**options):
    torch.manual_seed(0)
    return small.built("local_esn", **SMALL | options)


@pytest.fixture(scope="module", params=[True, False], ids=["informed", "data-driven"])
def fitted(request):
    model = build(informed=request.param)
    model.fit([solved(24, seed=0)], 0)
    return model


def test_it_learns_the_evolution_of_new_images(fitted):
    image, masks = solved(8, seed=1)
    logits, _ = fitted(image, masks[:, :-1], None)
    wrong, moved = ((logits > 0) != masks[:, 1:]).sum(), masks.diff(dim=1).abs().sum()
    assert 1 - wrong / moved > (0.15 if fitted.informed else 0.02)
    if fitted.informed:
        for decoding in ("sample", "threshold"):
            *_, last = roll_out(fitted, image, masks[:, 0], STEPS, decoding)
            assert (last == masks[:, -1]).float().mean() > 0.9, decoding


def test_the_own_readout_answers_until_a_mask_corrects_the_model():
    model, (image, masks) = build(), solved(2, seed=1)
    model.screen.data[OWN, :, 0] = -9
    masks = masks[:, :1].repeat(1, 6, 1, 1)  # what an unfitted model predicts
    masks[1, 2, 0, 0] = 1 - masks[1, 2, 0, 0]
    logits, _ = model(image, masks, None)
    assert logits.abs().amin((2, 3)).tolist() == [[9] * 6, [9, 9, 4, 4, 4, 4]]


def test_roughness_matches_shifted_copies():
    x = 2 * torch.rand(2, 5, 7, 3, generator=torch.Generator().manual_seed(0))
    padded = np.pad(x.numpy(), [(0, 0), (1, 1), (1, 1), (0, 0)], mode="edge")
    shifted = [np.roll(padded, by, axis)[:, 1:-1, 1:-1] for by in (-1, 1) for axis in (1, 2)]
    expected = sum(np.minimum(abs(copy - x.numpy()), 1) for copy in shifted)
    np.testing.assert_allclose(roughness(x, torch.arange(70)), expected.reshape(70, 3), atol=1e-6)


def test_fitting_leaves_the_random_weights_alone(fitted):
    fresh = build(informed=fitted.informed).state_dict()
    changed = {name for name, x in fitted.state_dict().items() if not torch.equal(x, fresh[name])}
    assert changed == {"readout", "screen", "readout_prior", "screen_prior", "centre", "spread"}


def test_logits_do_not_depend_on_how_the_frames_are_fed(fitted):
    image, masks = solved(2, seed=2, shape=(13, 21))
    whole, _ = fitted(image, masks, None)
    state = None
    for t in range(STEPS):
        frame, state = fitted(image, masks[:, t : t + 1], state)
        assert torch.equal(frame[:, 0], whole[:, t])
    torch.testing.assert_close(fitted(image[1:], masks[1:], None)[0], whole[1:], atol=1e-3, rtol=0)


def test_a_blank_image_and_an_empty_mask_stay_empty(fitted):
    logits, _ = fitted(torch.zeros(1, 8, 8), torch.zeros(1, 3, 8, 8), None)
    assert (logits < -10).all()


def test_two_starting_states_converge_at_least_at_the_slowest_leak():
    reservoir = build(min_leak=0.05).reservoir
    image, masks = solved(1, seed=3)
    one = reservoir(image, masks[:, 0], None)[2]
    other = (one[0] + torch.rand_like(one[0]), *one[1:])
    for mask in masks[:, 1:41].unbind(1):
        one, other = (reservoir(image, mask, state)[2] for state in (one, other))
    assert (one[0] - other[0]).abs().max() < 0.95**40


def test_a_resumed_fit_equals_an_unbroken_one():
    data = [solved(5, seed=4, shape=(16, 16))]
    unbroken = build(rows=300)
    unbroken.fit(data, 0)
    torch.manual_seed(1)
    resumed = small.built("local_esn", **SMALL, rows=300)
    resumed.load_state_dict(unbroken.state_dict())
    before = unbroken.readout.clone()
    assert unbroken.fit(data, 1) == resumed.fit(data, 1)
    assert torch.equal(unbroken.readout, resumed.readout)
    assert not torch.equal(unbroken.readout, before)


@pytest.mark.parametrize(
    ("name", "value"),
    [("units", 0), ("features", 0), ("phases", 0), ("phase_steps", 0), ("rows", 0), ("ridge", 0),
     ("min_leak", 0), ("min_leak", 1.5), ("coupling", 0.3), ("closed_loop", float("nan"))],
)  # fmt: skip
def test_impossible_options_are_refused(name, value):
    with pytest.raises(ValueError, match=name):
        build(**{name: value})
