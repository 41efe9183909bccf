"""The local echo state network, and the logistic fit behind its readout."""

import numpy as np
import pytest
import small
import torch
from local_esn_cases import TorchLocalESN
from safetensors.torch import save
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize
from scipy.special import expit

from echolevel.models import pixel_readout
from echolevel.models.base import Batch
from echolevel.models.local_esn import OWN, TAUGHT
from echolevel.models.logistic import Block, fit_logistic, summarise
from echolevel.models.pixel_reservoir import Memory, Stepper
from echolevel.models.rollout import roll_out
from echolevel.solver.evolution import chan_vese
from echolevel.training.loop import Trainer

STEPS = 70
SMALL = {"units": 18, "features": 48, "phases": 2, "phase_steps": 45}


def regression(rows):
    random = torch.Generator().manual_seed(0)
    features = torch.randn(rows, 5, generator=random)
    chance = (features @ torch.tensor([2.0, -1, 0, 0.5, 1])).sigmoid()
    labels = torch.bernoulli(chance, generator=random)
    return features, labels, 0.1 + 3 * torch.rand(rows, generator=random)


def solve(data, start=0.0, prior=None):
    prior = np.zeros((5, 6)) if prior is None else prior
    pieces = zip(*(column.split(700) for column in data), strict=True)
    blocks = [Block(x.T.numpy(), y.numpy(), weights.numpy()) for x, y, weights in pieces]
    return fit_logistic(lambda: blocks, np.full(5, start), prior, ridge=20, tolerance=1e-9)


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
    prior, whole = summarise(np.zeros((5, 6)), hessian, w, ridge=20), solve(data)[0]
    assert abs(solve(rest, prior=prior)[0] - whole).max() < 0.005
    assert abs(solve(rest)[0] - whole).max() > 0.3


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
    for decoding in ("sample", "threshold"):
        *_, last = roll_out(fitted, image, masks[:, 0], STEPS, decoding)
        assert (last == masks[:, -1]).float().mean() > (0.9 if fitted.informed else 0.8), decoding


def test_the_own_readout_answers_until_a_mask_corrects_the_model():
    model, (image, masks) = build(accumulate=False), solved(2, seed=1)
    model.screen.data[OWN, :, 0] = -9
    masks = masks[:, :1].repeat(1, 6, 1, 1)  # what an unfitted model predicts
    masks[1, 2, 0, 0] = 1 - masks[1, 2, 0, 0]
    logits, _ = model(image, masks, None)
    assert logits.abs().amin((2, 3)).tolist() == [[9] * 6, [9, 9, 4, 4, 4, 4]]


def test_unused_chances_add_up_until_a_flip_or_a_correction():
    model, (image, masks) = build(), solved(1, seed=1)
    model.readout.data[TAUGHT, :, 0] = torch.tensor(0.2).logit()
    board = masks[0, 0]
    fed = torch.stack([1 - board, board, board, board, board, board])[None]
    chances = (model(image, fed, None)[0].sigmoid() - fed).abs().amax((2, 3))[0]
    # The third chance passes one half, so the board's staying is a correction.
    np.testing.assert_allclose(chances[1:], [0.2, 0.4, 0.6, 0.2, 0.4], atol=1e-5)


@torch.no_grad()
def test_the_kernels_match_plain_torch():
    model, (image, masks) = build(), solved(1, seed=1, shape=(13, 21))
    model.fit([solved(8, seed=0)], 0)
    stock, mask, ours, theirs = TorchLocalESN(model), masks[:, :1], None, None
    for _ in range(STEPS):
        logits, ours = model(image, mask, ours)
        expected, theirs = stock(image, mask, theirs)
        torch.testing.assert_close(logits.sigmoid(), expected.sigmoid(), atol=3e-3, rtol=0)
        mask = (logits > 0).float()
    assert (mask != masks[:, :1]).float().mean() > 0.2


def test_only_pooling_lets_a_pixel_know_of_distant_ones():
    image, masks = solved(1, seed=1)
    other = masks[:, :3].clone()
    other[..., :4, :4] = 0
    for pooling in (True, False):
        model = build(informed=False, pooling=pooling)
        model.readout.data.normal_()
        one, two = (model(image, fed, None)[0][..., 12:, 12:] for fed in (masks[:, :3], other))
        assert torch.allclose(one, two, atol=1e-4, rtol=0) != pooling


@pytest.mark.parametrize(
    "change", [{"min_leak": 1}, {"coupling": 0}, {"readouts": 1}, {"mixing": 0.5}], ids=str
)
def test_each_ablation_learns_and_differs(change):
    data, (image, masks), logits = solved(4, seed=0), solved(2, seed=1), []
    for model in (build(), build(**change)):
        model.fit([data, data], 0)
        logits.append(model(image, masks[:, :-1], None)[0])
    assert (logits[0] - logits[1]).abs().max() > 1
    flipping = (logits[1].sigmoid() - masks[:, :-1]).abs()
    assert flipping[masks.diff(dim=1) != 0].mean() > 5 * flipping.mean()


def test_updates_count_the_refits(tmp_path, monkeypatch):
    solves, fit = [], pixel_readout.fit_logistic
    monkeypatch.setattr(pixel_readout, "fit_logistic", lambda *x: solves.append(1) or fit(*x))
    data = small.sequences(10, size=16)
    training = small.settings("local_esn", epochs=2, batch=10, batches_per_epoch=1).training
    trainer = Trainer(build(phases=1, readouts=1), data, data, training, seed=0)
    outcome = trainer.run(tmp_path / "checkpoint", 1e9)
    assert [row["updates"] for row in trainer.history] == [3, 3]  # after 4, 8 and 10 images
    assert outcome.updates == len(solves) / 2  # a readout and its screen


def test_the_default_weights_fit_in_200_kb():
    assert len(save(small.built("local_esn").state_dict())) < 200_000


def test_a_state_can_be_used_twice(fitted):
    image, masks = solved(2, seed=2)
    _, state = fitted(image, masks[:, :30], None)
    first, second = (fitted(image, masks[:, 30:35], state)[0] for _ in range(2))
    assert torch.equal(first, second)


def test_fitting_leaves_the_random_weights_alone(fitted):
    fresh = build(informed=fitted.informed).state_dict()
    changed = {name for name, x in fitted.state_dict().items() if not torch.equal(x, fresh[name])}
    assert changed == {"readout", "screen", "centre", "spread"}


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


@pytest.mark.parametrize("mixing", [0, 0.5])
def test_two_starting_states_converge_at_least_at_the_slowest_leak(mixing):
    reservoir = build(min_leak=0.1, mixing=mixing).reservoir
    image, masks = solved(1, seed=3)
    one, other = (Memory(*(x[0] for x in reservoir.begin(image, masks[:, 0]))) for _ in range(2))
    other.units[:] += np.random.default_rng(0).random(other.units.shape)
    step = Stepper(reservoir, columns=32)
    for sign in (2 * masks[0, :60] - 1).flatten(1).numpy():
        step(one, sign), step(other, sign)
    assert abs(one.units - other.units).max() < (1 - 0.1 * (1 - mixing)) ** 60


def test_a_resumed_fit_equals_an_unbroken_one():
    data = [solved(5, seed=4, shape=(16, 16))]
    unbroken = build(rows=300)
    unbroken.fit(data, 0)
    torch.manual_seed(1)
    resumed = small.built("local_esn", **SMALL, rows=300)
    resumed.load_state_dict(unbroken.state_dict())
    for name, tensor in unbroken.fit_state().items():
        resumed.fit_state()[name].copy_(tensor)
    before = unbroken.readout.clone()
    assert unbroken.fit(data, 1) == resumed.fit(data, 1)
    assert torch.equal(unbroken.readout, resumed.readout)
    assert not torch.equal(unbroken.readout, before)


@pytest.mark.parametrize(
    ("name", "value"),
    [("units", 0), ("features", 0), ("phases", 0), ("phase_steps", 0), ("rows", 0), ("ridge", 0),
     ("min_leak", 0), ("min_leak", 1.5), ("coupling", 0.3), ("mixing", 1), ("readouts", 3),
     ("closed_loop", float("nan"))],
)  # fmt: skip
def test_impossible_options_are_refused(name, value):
    with pytest.raises(ValueError, match=name):
        build(**{name: value})
