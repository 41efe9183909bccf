"""What only a GPU can show. Skipped without one."""

import copy

import pytest
import small
import torch
from small import teacher_forced

from echolevel.config.options import KINDS
from echolevel.config.training import Target
from echolevel.device import prepare_device
from echolevel.errors import UserError
from echolevel.evaluation.counts import Counts
from echolevel.training.checkpoint import Checkpoint
from echolevel.training.descent import Descent
from echolevel.training.loop import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def data():
    return small.sequences(8, steps=30, device=prepare_device("cuda", 2))


def fit(name, data, folder, watch=None):
    training = small.settings(name, epochs=3, batch=4, batches_per_epoch=3, bptt=5).training
    run = Trainer(small.model(name).cuda(), data, data, training, seed=0)
    run.run(folder / "checkpoint", every=0, watch=watch)
    return run


@pytest.mark.parametrize("name", small.MODELS)
def test_every_model_trains_and_scores_as_on_the_cpu(name, data, tmp_path):
    run = fit(name, data, tmp_path)
    assert run.history[-1]["loss"] < 0.69
    counts = Counts(run.model, len(data), "sample", Target())
    counts.add(data)
    assert (counts.arrays["rollout"].sum(-1) == 64 * 64).all()
    on_gpu = teacher_forced(run.model, data.batch(slice(2))).sigmoid().cpu()
    on_cpu = teacher_forced(run.model.cpu(), small.sequences(8, steps=30).batch(slice(2))).sigmoid()
    assert (on_gpu - on_cpu).abs().mean() < 0.01


@pytest.mark.parametrize("name", [*small.THESIS_MODELS, "rls"])
def test_a_cuda_graph_makes_the_same_updates(name, data):
    steady = {} if name == "rls" else {"dropout": 0}  # rls also trains on its own roll-outs
    graphed = small.model(name, mixed_precision=False, **steady).cuda()
    plain, start = copy.deepcopy(graphed), copy.deepcopy(graphed)
    plain.capturable = False
    training = small.settings(name, optimiser="sgd", learning_rate=0.1).training
    for model in (graphed, plain):
        descent = Descent(model, training)
        for index in range(4):
            descent.learn(data.batch(slice(index, index + 4)), index, 4)
    a, b, first = (
        torch.cat([p.flatten() for p in m.parameters()]) for m in (graphed, plain, start)
    )
    assert (a - b).norm() < 0.03 * (a - first).norm()


@pytest.mark.parametrize("kind", ["clstm", "cnn3d", "coded_cesn", "coded_cgru", "coded_cnn3d"])
def test_a_cuda_graph_trains_alike_on_windows_and_on_a_target_frame(kind, data, tmp_path):
    sizes = {key: 32 for key in ("units", "dense") if key in KINDS[kind].options.model_fields}
    task = {"target_frame": 20, "input_frames": 7} if kind.startswith("coded") else {}
    keys = dict(epochs=3, batch=4, batches_per_epoch=2, optimiser="sgd", learning_rate=0.1)
    training, losses = small.settings("cgru", **keys | task).training, []
    for capturable in (True, False):
        torch.manual_seed(0)
        model = small.built(kind, dropout=0, mixed_precision=False, **sizes).cuda()
        model.capturable = capturable
        trainer = Trainer(model, data, data, training, seed=0)
        trainer.run(tmp_path / "checkpoint", 1e9)
        losses.append([row["train_loss"] for row in trainer.history])
    assert losses[0] == pytest.approx(losses[1], rel=0.01)


def test_an_interrupted_run_goes_on_from_its_checkpoint(data, tmp_path, monkeypatch):
    offer, calls = Checkpoint.offer, []

    def stop_at_the_fifth(self):
        offer(self)
        calls.append(1)
        if len(calls) == 5:
            raise UserError("stopped")

    monkeypatch.setattr(Checkpoint, "offer", stop_at_the_fifth)
    with pytest.raises(UserError):
        fit("cgru", data, tmp_path)
    resumed, unbroken = fit("cgru", data, tmp_path), fit("cgru", data, tmp_path / "other")
    assert len(calls) == 2 * 3 * (3 * 6 + 1)  # in each epoch, 18 batches of windows and its end
    assert resumed.history[-1]["loss"] == pytest.approx(unbroken.history[-1]["loss"], rel=0.05)
