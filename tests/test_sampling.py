"""Shuffled windows, and the count of passes."""

from collections import Counter

import pytest
import small
import torch

from echolevel.training.loop import Trainer
from echolevel.training.sampling import WindowSampler, choose_sampler


@pytest.fixture(scope="module")
def data():
    return small.sequences(6, steps=12, size=48)


def sampler(data, name="cgru", **changes):
    training = small.settings(name, **{"batch": 4, "bptt": 4} | changes).training
    return choose_sampler(small.model(name, size=48), data, training, seed=0)


def test_only_the_thesiss_networks_take_windows_unless_the_key_says_otherwise(data):
    def windowed(**key):
        return [n for n in small.MODELS if isinstance(sampler(data, n, **key), WindowSampler)]

    assert windowed() == [*small.THESIS_MODELS, *small.SPATIAL_MODELS]
    assert windowed(sampling="sequences") == []
    trained = [*small.THESIS_MODELS, "convgru", "rls", *small.SPATIAL_MODELS]
    assert windowed(sampling="windows") == trained


@pytest.mark.parametrize("bptt, firsts", [(4, [0, 4, 8]), (5, [0, 5, 7]), (20, [0])])
def test_passes_go_on_across_epochs_and_take_every_window_once(data, bptt, firsts):
    windows = sampler(data, bptt=bptt, batches_per_epoch=1)
    picks = [pick for epoch in range(3) for pick in windows.picks(epoch)]
    rows, _, first = (torch.cat(column).tolist() for column in zip(*picks, strict=True))
    drawn, every = list(zip(rows, first, strict=True)), [(r, f) for r in range(6) for f in firsts]
    one, two = drawn[: len(every)], drawn[len(every) :]
    assert Counter(one) == Counter(two) == Counter(every)
    assert every != one != two


def test_the_3dcnn_learns_from_what_it_will_be_tested_on(data):
    windows, model = sampler(data, "cnn3d"), small.model("cnn3d", size=48, mixed_precision=False)
    whole = small.teacher_forced(model, data.batch(slice(None)))
    pick = windows.picks(0)[0]
    image, masks = windows.batch(pick)
    past, masks = masks[:, : windows.past], masks[:, windows.past :]
    logits, _ = model(image, masks[:, :-1], model.window_state(past, ()))
    for lane, (row, _, first) in enumerate(zip(*pick, strict=True)):
        assert torch.equal(masks[lane], data.batch(row[None]).masks[0, first : first + 5])
        torch.testing.assert_close(logits[lane], whole[row, first : first + 4], atol=1e-4, rtol=0)


def test_a_cell_starts_most_windows_where_the_last_ones_ended(data):
    torch.manual_seed(0)
    model, previous = small.model("clstm", size=48), torch.ones(2, 1600, 3).unbind()
    hidden, memory = model.window_state(torch.empty(1600, 0, 48, 48), previous)
    assert torch.equal(hidden, memory)
    assert (hidden == 0).all(1).sum() == pytest.approx(100, abs=30)


@pytest.mark.parametrize("sampling", ["windows", "sequences"])
@pytest.mark.parametrize(
    "changes, passes",
    [
        ({"batches_per_epoch": None}, 2),
        ({"batches_per_epoch": 2}, 2 / 3),
        ({"batches_per_epoch": 2, "share": 0.5}, 4 / 3),
        ({"batches_per_epoch": 2, "share": 0.5, "equal_passes": True}, 2 / 3),
    ],
)
def test_passes_are_the_frames_that_the_model_was_fed(data, tmp_path, sampling, changes, passes):
    model, fed = small.model("crnn", size=48), []
    model.register_forward_pre_hook(lambda m, x: fed.append(m.training * x[1][..., 0, 0].numel()))
    training = small.settings("crnn", epochs=2, batch=1, bptt=4, sampling=sampling, **changes)
    trainer = Trainer(model, data, data.head(1), training.training, seed=0)
    outcome = trainer.run(tmp_path / "checkpoint", 1e9)
    assert outcome.passes == pytest.approx(passes)
    assert sum(fed) == pytest.approx(passes * outcome.train_images * data.steps)
    assert trainer.history[0]["passes"] == pytest.approx(passes / 2)
