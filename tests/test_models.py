"""What must hold for every model, and the reservoirs against ReservoirPy."""

import numpy as np
import pytest
import small
import torch
from reservoirpy import nodes
from scipy.ndimage import gaussian_filter
from small import teacher_forced
from stock import LeakyReservoir

from echolevel.config.options import ReservoirOptions
from echolevel.evaluation.echo import convergence, memory_capacity
from echolevel.evaluation.inference import closed_loop, typical_rollout_iou
from echolevel.models.base import Batch
from echolevel.models.baselines import Copy, Threshold
from echolevel.models.check import check_model
from echolevel.models.readout import solve_readout
from echolevel.models.reservoir import CONVOLVED_FROM, Reservoir
from echolevel.models.rollout import Decoder
from echolevel.models.wiring import unit_matrix
from echolevel.records.code import Code
from echolevel.training.descent import Descent
from echolevel.training.loop import Trainer


@pytest.fixture(scope="module")
def data():
    return small.sequences(6)


def reservoir(units=50, inputs=3, **changes):
    torch.manual_seed(0)
    options = dict(leak=0.3, sparsity=0.8, radius=0.9, input_scaling=0.5, leak_inside=False)
    return Reservoir(inputs, ReservoirOptions(units=units, **options | changes))


@pytest.mark.parametrize("name", small.MODELS)
def test_later_frames_never_change_an_earlier_prediction(name, data, tmp_path):
    model = small.model(name, **small.exact(name))
    training = small.settings(name, epochs=1, batch=2, batches_per_epoch=2).training
    Trainer(model, data, data.head(1), training, seed=0).run(tmp_path / "checkpoint", 1e9)
    batch = data.batch(slice(2))
    changed = Batch(batch.image, torch.cat([batch.masks[:, :5], 1 - batch.masks[:, 5:]], 1))
    before, after = teacher_forced(model, batch), teacher_forced(model, changed)
    assert torch.equal(before[:, :5], after[:, :5])
    assert not torch.equal(before[:, 5:], after[:, 5:])
    assert torch.equal(closed_loop(model, batch, "sample"), closed_loop(model, changed, "sample"))
    check_model(model, 64, name)


@pytest.mark.parametrize("name", small.MODELS)
def test_no_model_reaches_the_solver_or_the_stores(name):
    module = small.settings(name).model.path.rsplit(".", 1)[0]
    allowed = ("echolevel/models/", "echolevel/config/", "echolevel/compiled.py")
    assert all(file.startswith(allowed) for file in Code().used_by([module], {}))


@pytest.mark.parametrize("name", small.THESIS_MODELS)
def test_a_training_step_at_the_thesis_width(name, data):
    model = small.model(name, "thesis")
    assert model.head.dense.out_features == 4096
    before = model.head.dense.weight.clone()
    descent = Descent(model, small.settings(name, "thesis", bptt=12).training)
    descent.learn(data.batch(slice(2)), 0, 1)
    assert descent.totals[0] == 1 and descent.totals.isfinite().all()
    assert not torch.equal(before, model.head.dense.weight)


@pytest.mark.parametrize("name", small.THESIS_MODELS)
def test_bfloat16_stays_near_float32(name, data):
    mixed, exact = small.model(name), small.model(name, mixed_precision=False)
    batch = data.batch(slice(2))
    torch.testing.assert_close(
        teacher_forced(mixed, batch), teacher_forced(exact, batch), atol=0.03, rtol=0
    )


@pytest.mark.parametrize("name", ["local_esn", "convgru", "rls"])
def test_convolutional_models_run_at_256(name):
    batch = small.sequences(1, steps=2, size=256).batch(slice(1))
    assert closed_loop(small.model(name, size=256), batch, "sample").shape == (1, 2, 256, 256)


def test_the_cesns_reservoir_stays_frozen(data):
    model = small.model("cesn", radius=0.7, sparsity=0.6)
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    Descent(model, small.settings("cesn", weight_decay=0.1).training).learn(
        data.batch(slice(2)), 0, 1
    )
    same = {
        name for name, tensor in model.state_dict().items() if torch.equal(tensor, before[name])
    }
    assert same == {"recurrent.weights", "recurrent.input_weights"}
    weights = model.recurrent.weights.numpy()
    assert np.abs(np.linalg.eigvals(weights)).max() == pytest.approx(0.7, rel=1e-4)
    assert (weights == 0).mean() == pytest.approx(0.6, abs=1e-3)


@pytest.mark.parametrize(
    "topology, units",
    [("random", 1000), ("mixed", 700), ("small_world", 200), ("scale_free", 200), ("mixed", 200)],
)
def test_radius_and_sparsity_of_each_topology(topology, units):
    matrix = unit_matrix(units, 0.8, topology, 3)
    assert np.abs(np.linalg.eigvals(matrix)).max() == pytest.approx(1, rel=1e-4)
    assert (matrix == 0).mean() == pytest.approx(0.8, abs=0.015)
    assert (matrix == unit_matrix.__wrapped__(units, 0.8, topology, 3)).all()
    degrees = (matrix != 0).sum(1)
    assert (degrees.max() > 1.7 * degrees.mean()) == (topology in ("scale_free", "mixed"))


def test_a_large_reservoir_has_the_states_and_gradients_of_stock_layers():
    large, x = reservoir(CONVOLVED_FROM, leak_inside=True), torch.randn(2, 6, 3)
    stock, results = LeakyReservoir(3, CONVOLVED_FROM, large.leak).double(), []
    stock.load_state_dict({"input.weight": large.input_weights, "hidden.weight": large.weights})
    for model, inputs in ((large, x), (stock, x.double())):
        states = model(inputs.requires_grad_(), None)[0]
        results.append([states, *torch.autograd.grad(states.square().sum(), inputs)])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4, check_dtype=False)


def test_states_and_ridge_match_reservoirpy():
    ours, random = reservoir(), np.random.default_rng(0)
    inputs, targets = random.normal(size=(200, 3)), random.normal(size=(200, 2))
    states = ours(torch.tensor(inputs[None]).float(), None)[0][0].double()
    theirs = nodes.Reservoir(
        W=ours.weights.numpy(), Win=ours.input_weights.numpy(), lr=0.3, bias=0.0
    )
    np.testing.assert_allclose(states, theirs.run(inputs), atol=1e-5)
    sums = states.T @ states, states.T @ torch.tensor(targets)
    ridge = nodes.Ridge(ridge=0.5**2, fit_bias=False).fit(states.numpy(), targets)
    np.testing.assert_allclose(solve_readout("ridge", *sums, 0.5), ridge.Wout, atol=1e-8)
    for method in ("normal", "pinv"):
        expected = np.linalg.lstsq(states.numpy(), targets)[0]
        np.testing.assert_allclose(solve_readout(method, *sums, 0.5), expected, atol=1e-5)


@pytest.mark.parametrize("direct", [False, True])
@pytest.mark.parametrize("readout", ["normal", "pinv", "ridge", "online"])
def test_each_readout_of_the_esn_learns(readout, direct):
    data = small.sequences(19, steps=40)
    model = small.model("esn", readout=readout, direct_input=direct)
    frozen = model.encoder.block1.conv.weight.clone()
    with torch.no_grad():
        model.fit(data.in_order(8), 0)
    batch = data.batch(slice(16, 19))
    assert ((teacher_forced(model, batch) > 0) == batch.masks[:, 1:]).float().mean() > 0.6
    assert torch.equal(frozen, model.encoder.block1.conv.weight)


def test_quantised_states_take_only_their_levels():
    states = reservoir(levels=3, leak=1, input_scaling=2)(torch.randn(4, 20, 3), None)[0]
    assert set(states.flatten().tolist()) == {-1, 0, 1}


def test_the_echo_test_tells_a_stable_reservoir_from_a_chaotic_one():
    inputs, generator = 0.1 * torch.randn(2, 30, 3), torch.Generator().manual_seed(0)
    assert convergence(reservoir(200, leak=1, radius=0.5), inputs, generator)[-1] < 1e-5
    assert convergence(reservoir(200, leak=1, radius=3), inputs, generator)[-1] > 0.1


def test_a_delay_line_remembers_as_many_steps_as_it_is_long():
    line = reservoir(11, leak=1)
    line.weights.copy_(torch.ones(10).diag(-1))
    line.input_weights.zero_()[0, 0] = 0.01
    assert memory_capacity(line, torch.Generator().manual_seed(0)) == pytest.approx(10, abs=0.1)


def test_decodings_of_a_steady_small_chance():
    logits, flipped = torch.full((1, 100, 100), 0.2).logit(), {}
    for name in ("threshold", "sample", "accumulate:0.5"):
        decode = Decoder(name)
        flipped[name] = [float(decode(logits, torch.zeros_like(logits)).mean()) for _ in range(3)]
    assert flipped["threshold"] == [0, 0, 0] and flipped["accumulate:0.5"] == [0, 0, 1]
    assert flipped["sample"] == pytest.approx([0.2] * 3, abs=0.02)


@pytest.mark.parametrize("swapped, expected", [(0, 1), (1, 1), (2, 8 / 9)])
def test_one_swapped_image_in_ten_does_not_decide_the_decoding(swapped, expected):
    images = small.photographs(10, 16)
    masks = (images > images.mean((1, 2), keepdims=True))[:, None].repeat(3, axis=1)
    masks[:swapped, -1] ^= True
    still = small.held(images, masks)
    assert typical_rollout_iou(Copy(), still, "threshold") == pytest.approx(expected)


def test_the_threshold_baseline_is_as_defined(data):
    batch = data.batch(slice(None))
    found = closed_loop(Threshold(), batch, "threshold")[:, -1].numpy()
    for image, start, mask in zip(
        batch.image.numpy(), batch.masks[:, 0].numpy() > 0, found, strict=True
    ):
        blurred = gaussian_filter(image, 2, mode="nearest")
        above = blurred > blurred.mean()
        cut = (blurred[above].mean() + blurred[~above].mean()) / 2
        expected = (blurred > cut) == (image[start].mean() > image[~start].mean())
        assert (mask == expected).mean() > 0.999
