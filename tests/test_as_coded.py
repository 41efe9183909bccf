"""The author's networks, loss and task: many frames in, and one out."""

import csv

import numpy as np
import pytest
import small
import torch
from torch import nn

from echolevel.config.data import PrepareSettings, SolveSettings
from echolevel.config.options import KINDS, TARGET_BASELINES
from echolevel.config.training import ScoreSettings, TrainSettings, TrialSettings
from echolevel.data import prepare, sequences
from echolevel.data.batches import Sequences
from echolevel.errors import UserError
from echolevel.evaluation import evaluate_model, score_baselines
from echolevel.evaluation.losses import absolute_error
from echolevel.evaluation.scorefile import read_arrays
from echolevel.files import read_json
from echolevel.models.saved import load_model, load_segmenter
from echolevel.task import Task
from echolevel.training import train, trials
from echolevel.training.loop import Trainer

TASK = {"target_frame": 10, "input_frames": 3}
SIZES = {f"coded_{name}": {"units": 16} for name in ("crnn", "clstm", "cgru")} | {
    "coded_cesn": {"units": 16, "frames": 9, "leak": 0.1, "leak_inside": False},
    "coded_cnn3d": {"dense": 16, "frames": 7},
}


def fit_settings(kind, options=None, **changes):
    keys = dict(epochs=2, batch=4, batches_per_epoch=None, loss="absolute_error") | TASK | changes
    options = KINDS[kind].options(**SIZES.get(kind, {}) | (options or {})).model_dump()
    model = {"class": KINDS[kind].path, "options": options}
    return {
        "model": model,
        "training": small.settings("cgru").training.model_dump() | keys,
        "seed": 0,
    }


def test_the_loss_is_cross_entropy_with_its_arguments_exchanged():
    torch.manual_seed(0)
    logits, truth = torch.randn(50).double(), torch.rand(50).round().double()
    chance, clamped = logits.sigmoid(), truth.clamp(1e-7, 1 - 1e-7)
    exchanged = nn.functional.binary_cross_entropy(clamped, chance)
    assert absolute_error(logits, truth).item() == pytest.approx(exchanged.item(), rel=1e-6)


def test_the_networks_have_the_authors_numbers_of_features():
    assert small.built("coded_cgru", units=8).encoder.features == 512
    model = small.built("coded_cnn3d", dense=8).eval()
    assert model.head[0].in_features == 3648
    assert model.predict_last(torch.zeros(1, 64, 64), torch.zeros(1, 79, 64, 64)).shape == (
        1,
        64,
        64,
    )


@pytest.mark.parametrize("kind", ["crnn", "clstm", "cgru", "cesn"])
def test_recurrent_networks_match_stock_layers(kind):
    torch.manual_seed(0)
    ours = small.built(f"coded_{kind}", dropout=0, mixed_precision=False, **SIZES[f"coded_{kind}"])
    image, masks = torch.randn(2, 64, 64), torch.rand(2, 3, 64, 64).round()
    x = torch.stack([image[:, None].expand_as(masks), masks], 2).flatten(0, 1)
    for block in (ours.encoder.block1, ours.encoder.block2):
        x = nn.functional.conv2d(x, block.conv.weight, block.conv.bias, stride=2)
        x = nn.functional.batch_norm(x, None, None, training=True).relu()
        x = nn.functional.max_pool2d(nn.functional.conv2d(x, block.mix.weight, block.mix.bias), 2)
    features, cell = x.reshape(2, 3, 512), ours.recurrent
    if kind == "cesn":
        last = torch.zeros(2, 16)
        for step in [0] * 7 + [1, 2]:
            drive = features[:, step] @ cell.input_weights.T + last @ cell.weights.T
            last = 0.9 * last + 0.1 * drive.tanh()
    else:
        stock = {"crnn": nn.RNN, "clstm": nn.LSTM, "cgru": nn.GRU}[kind](512, 16, batch_first=True)
        weights = cell.input.weight, cell.hidden.weight, cell.input.bias, cell.hidden.bias
        stock.load_state_dict(dict(zip(stock.state_dict(), weights, strict=True)))
        last = stock(features)[0][:, -1]
    results = []
    for logits in (ours.predict_last(image, masks), ours.output(last).view(2, 64, 64)):
        first_layer = ours.encoder.block1.conv.weight
        results.append([logits, *torch.autograd.grad(logits.square().mean(), first_layer)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("kind", [*SIZES, "convgru"])
def test_training_reads_the_input_frames_and_the_target_and_no_other(kind, tmp_path):
    images = small.photographs(4, 48)
    masks = np.random.default_rng(0).random((4, 13, 48, 48)) > 0.5
    training = TrainSettings(**fit_settings(kind, epochs=1), decodings=[]).training

    def trained(flipped):
        data = small.held(images, masks ^ np.isin(np.arange(13), flipped)[:, None, None])
        torch.manual_seed(0)
        trainer = Trainer(small.built(kind, 48, **SIZES.get(kind, {})), data, data, training, 0)
        trainer.run(tmp_path / "checkpoint", 1e9)
        return trainer.history

    history = trained([])
    assert history[0]["updates"] == 1 and history[0]["passes"] == 1
    assert trained([0, 1, 2, 3, 4, 5, 6, 11, 12]) == history
    assert trained([7]) != history != trained([10])


@pytest.mark.parametrize(
    "kind, changes, cause",
    [
        ("coded_cgru", {"target_frame": None}, "needs training.target_frame"),
        ("coded_cgru", {"input_frames": 11}, "only 10 frames come before"),
        ("coded_cnn3d", {"input_frames": 8}, "frames is 7, fewer than"),
        ("convgru", {"closed_loop": 0.5}, "closed_loop needs"),
        ("local_esn", {}, "takes no target_frame"),
        ("coded_cgru", {"target_frame": 13}, "solver.steps is 12"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(kind, changes, cause):
    data = small.sequences(2, size=48)
    with pytest.raises(ValueError, match=cause):
        training = TrainSettings(**fit_settings(kind, **changes), decodings=[]).training
        Trainer(small.built(kind, 48, **SIZES.get(kind, {})), data, data, training, 0)


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder, study = tmp_path_factory.mktemp("data"), small.design().study
    paths = {name: folder / name for name in ("images", "sequences", "listing", "timing")}
    data = dict(
        source="samples", images=19, seed=0, size=48, split=study.split, augment=study.augment
    )
    prepare.run(Task({}, paths), PrepareSettings(**data))
    solver = study.solver.model_copy(update={"steps": 12, "start": "sine"})
    sequences.run(Task(paths, paths), SolveSettings(solver=solver))
    return paths


def split(stores, name):
    """Unaugmented images, the input frames, and the target frame."""
    image, masks = Sequences.load(stores, name, torch.device("cpu")).batch(slice(None))
    return image, masks[:, 7:10], masks[:, 10].bool()


def iou(predicted, truth):
    return ((predicted & truth).sum((1, 2)) / (predicted | truth).sum((1, 2))).numpy()


def test_a_model_is_trained_saved_and_scored_on_the_target_frame(stores, tmp_path):
    paths = {name: tmp_path / f"{name}.npz" for name in ("scores", "summary", "masks")}
    paths |= {name: tmp_path / f"{name}.json" for name in ("settings", "timing", "echo")}
    paths |= {"weights": tmp_path / "weights.safetensors", "history": tmp_path / "history.csv"}
    settings = fit_settings("coded_cesn", {"mixed_precision": False})
    train.run(
        Task(stores, paths, scratch=tmp_path), TrainSettings(**settings, decodings=["sample"])
    )
    assert read_json(paths["timing"])["cpu_seconds"] > 0
    first = next(csv.DictReader(paths["history"].read_text().splitlines()))
    assert float(first["train_loss"]) == pytest.approx(8, abs=0.2) and "macro_f1" in first
    evaluate_model.run(Task(stores | paths, paths), ScoreSettings(seed=0))

    (model, saved), summary = load_model(tmp_path), read_arrays(paths["summary"])
    z_scored = model.encoder.z_score(split(stores, "train")[0])
    assert z_scored.mean(0).abs().max() < 1e-5
    assert (z_scored.std(0, correction=0) - 1).abs().max() < 1e-5
    for name, prefix in (("train", "train_"), ("test", "")):
        image, inputs, truth = split(stores, name)
        expected = iou(model.predict_last(image, inputs) > 0, truth)
        assert summary[prefix + "iou"] == pytest.approx(expected, abs=1e-3)
    assert "rollout_iou" not in summary and not saved.decodings
    assert read_json(paths["echo"])["measured_radius"] == pytest.approx(0.9)
    with pytest.raises(UserError, match="cannot segment an image.*frame 10"):
        load_segmenter(tmp_path)


def test_a_sweep_reaches_a_reservoir_without_links(stores, tmp_path):
    paths = {name: tmp_path / name for name in ("trials", "timing")}
    points = [{"sparsity": 0}, {"sparsity": 1}]
    settings = TrialSettings(**fit_settings("coded_cesn"), purpose="sweep", points=points)
    trials.run(Task(stores, paths, scratch=tmp_path), settings)
    found = read_json(paths["trials"])
    assert [trial["echo"]["measured_radius"] for trial in found] == [0.9, 0]
    assert len(found[1]["image_iou"]) == len(split(stores, "test")[0])
    assert read_json(paths["timing"])["cpu_seconds"] > 0


def test_baselines_are_scored_on_the_target_frame(stores, tmp_path):
    files = [
        f"{kind}/{name}" for kind in ("scores", "summary", "masks") for name in TARGET_BASELINES
    ]
    paths = {name: tmp_path / f"{name}.npz" for name in files}
    score_baselines.run(Task(stores, paths), ScoreSettings(seed=0, **TASK))
    for name, prefix in (("train", "train_"), ("test", "")):
        _, inputs, truth = split(stores, name)
        blocks = inputs[:, -1].view(-1, 4, 12, 4, 12).mean((2, 4)) > 0.5
        thumbnail = blocks.repeat_interleave(12, 1).repeat_interleave(12, 2)
        for baseline, mask in (("copy", inputs[:, -1].bool()), ("thumbnail", thumbnail)):
            found = read_arrays(paths[f"summary/{baseline}"])[prefix + "iou"]
            assert found == pytest.approx(iou(mask, truth))
