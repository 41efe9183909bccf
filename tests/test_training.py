"""The loop, its optimisers and its checkpoints."""

import errno
from pathlib import Path

import pytest
import small
import torch
from torch import nn

from echolevel.errors import UserError
from echolevel.evaluation.inference import next_step
from echolevel.models.base import Model
from echolevel.models.check import check_model
from echolevel.training.checkpoint import Checkpoint
from echolevel.training.loop import Trainer
from echolevel.training.optimiser import Optimiser, rate_factor


@pytest.fixture(scope="module")
def data():
    return small.sequences(6, steps=8, size=48)


def run(data, folder, name="cgru", every=1e9, **changes):
    training = small.settings(
        name, **{"epochs": 3, "batch": 2, "batches_per_epoch": 2, "bptt": 4} | changes
    )
    loop = Trainer(small.model(name, size=48), data, data.head(2), training.training, seed=0)
    return loop, loop.run(folder / "checkpoint", every)


@pytest.mark.parametrize("kind", ["sgd", "adamw"])
def test_optimisers_match_torchs(kind):
    torch.manual_seed(0)
    ours, theirs, x = nn.Linear(4, 3), nn.Linear(4, 3), torch.randn(5, 4)
    theirs.load_state_dict(ours.state_dict())
    optimiser = Optimiser(ours, small.training(optimiser=kind, clip=0.5, weight_decay=0.1))
    optimiser.rate.fill_(0.05)
    stock = {
        "sgd": torch.optim.SGD(theirs.parameters(), 0.05, momentum=0.9, weight_decay=0.1),
        "adamw": torch.optim.AdamW(theirs.parameters(), 0.05, (0.9, 0.99), weight_decay=0.1),
    }[kind]
    for _ in range(5):
        stock.zero_grad()
        for model in (ours, theirs):
            model(x).square().sum().backward()
        torch.testing.assert_close(
            optimiser.step(), nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        )
        stock.step()
    torch.testing.assert_close(ours.weight, theirs.weight)


def test_the_rate_falls_tenfold_after_each_fifth():
    assert [rate_factor("steps", x) for x in (0, 0.19, 0.21, 0.99)] == pytest.approx(
        [1, 1, 0.1, 1e-4]
    )


def test_early_stopping_restores_the_best_weights(data, tmp_path):
    loop, summary = run(
        data, tmp_path, epochs=50, patience=2, learning_rate=0.3, schedule="constant"
    )
    assert summary.epochs_run == summary.best_epoch + 2 < 50
    best = max(row["iou"] for row in loop.history)
    assert next_step(loop.model, loop.validation)[0]["iou"] == best > loop.history[-1]["iou"]


def test_collapse_and_divergence_are_reported(data, tmp_path):
    sgd = {"optimiser": "sgd", "clip": None, "schedule": "constant"}
    assert run(data, tmp_path, **sgd, learning_rate=0.1, weight_decay=1)[1].status == "collapsed"
    loop, summary = run(data, tmp_path, **sgd, learning_rate=1e30)
    assert summary.status == "diverged"
    assert all(parameter.isfinite().all() for parameter in loop.model.parameters())


def test_roll_outs_that_drift_are_no_collapse(tmp_path):
    data = small.sequences(4, steps=40, size=48)
    loop, summary = run(data, tmp_path, "cgru_spatial", epochs=1, closed_loop=1, bptt=40)
    assert loop.history[-1]["train_loss"] > 0.7 and summary.status == "ok"


@pytest.mark.parametrize(
    "name",
    [
        "cesn",
        "clstm",
        "cnn3d",
        "esn",
        "lsm",
        "evolino",
        "cgru_spatial",
        "cgru_closed_loop",
        "local_esn",
        "rls",
    ],
)
def test_resuming_gives_the_same_bits(name, data, tmp_path, monkeypatch):
    unbroken, _ = run(data, tmp_path / "unbroken", name)
    offer = Checkpoint.offer

    def stop(self):
        offer(self)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "offer", stop)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run(data, tmp_path, name, every=0)
    monkeypatch.undo()
    resumed, _ = run(data, tmp_path, name)
    assert resumed.history == unbroken.history
    torch.testing.assert_close(
        resumed.model.state_dict(), unbroken.model.state_dict(), atol=0, rtol=0
    )


def test_a_full_disk_keeps_the_last_checkpoint(data, tmp_path, monkeypatch):
    write, written = Path.write_bytes, []

    def fill_up(path, content):
        written.append(content)
        write(path, content if len(written) < 3 else content[:100])
        if len(written) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(UserError, match="the disk is full"):
        run(data, tmp_path, every=0)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "checkpoint": written[1]
    }


class Faulty(Model):
    def __init__(self, fault):
        super().__init__()
        self.fault, self.gain = fault, nn.Parameter(torch.zeros(()))

    def forward(self, image, masks, state):
        return self.fault(self.gain * masks), ()


@pytest.mark.parametrize(
    "fault, cause",
    [
        (lambda x: x[..., 1:], "must have the masks' shape"),
        (lambda x: x.roll(-1, 1), "not causal"),
        (lambda x: x.cumsum(1), "one frame at a time"),
        (lambda x: x / 0, "NaN"),
    ],
)
def test_a_faulty_model_is_caught_before_training(fault, cause):
    with pytest.raises(UserError, match=cause):
        check_model(Faulty(fault), 16, "mine.py")
