"""Splits, augmentation and the stores."""

import json
from collections import Counter

import numpy as np
import pytest
import torch
import zarr
from projects import flip_a_byte
from small import design

from echolevel import chan_vese
from echolevel.config.archives import ARCHIVES
from echolevel.config.data import Augment, PrepareSettings, SolveSettings
from echolevel.config.training import Target
from echolevel.data import batches, prepare, sequences, sources, store
from echolevel.data.augment import augment, to_bytes
from echolevel.data.batches import Sequences, Stream
from echolevel.data.store import Store
from echolevel.errors import UserError
from echolevel.evaluation.counts import Counts
from echolevel.models.baselines import Threshold
from echolevel.task import Site, Task


def build(folder, source, images, archives=None, size=64, files=None, **changes):
    study = design("laptop").study.model_dump(include={"split", "augment", "solver"})
    study = {key: section | changes.get(key, {}) for key, section in study.items()}
    own_size = {"solver": {"own_size": study["solver"]["own_size"]}}
    stores = {name: folder / name for name in ("images", "sequences")}
    inputs = {f"archive/{a.name}": archives / a.name for a in ARCHIVES.get(source, ())}
    prepare.run(
        Task(inputs, stores | {"listing": folder / "split.json"}, Site(files=files or {})),
        PrepareSettings(source=source, images=images, seed=0, size=size, **study | own_size),
    )
    sequences.run(
        Task(stores, stores | {"timing": folder / "timing.json"}),
        SolveSettings(solver=study["solver"]),
    )
    return stores | inputs, json.loads((folder / "split.json").read_text())["ids"]


@pytest.mark.parametrize("after_solver", [False, True])
def test_a_rotation_turns_a_ramp_anticlockwise(after_solver):
    y, x = np.indices((64, 64)) - 31.5
    settings = Augment(variants=2, flip=0, angles=[60], noise_variance=0, after_solver=after_solver)
    turned, _ = augment(to_bytes(x), np.random.default_rng(0), settings)
    expected, middle = x * np.cos(np.pi / 3) - y * np.sin(np.pi / 3), np.hypot(y, x) < 30
    assert np.corrcoef(turned[middle], expected[middle])[0, 1] > 0.999


def test_stored_masks_are_the_solvers_for_the_stored_pixels(tmp_path):
    stores, ids = build(tmp_path, "samples", 40, size=50)
    photos = [{name.partition("#")[0] for name in names} for names in ids.values()]
    assert sum(map(len, photos)) == len(set.union(*photos))
    images, packed = (
        zarr.open_group(stores[name] / "store.zarr") for name in ("images", "sequences")
    )
    assert images["train"].shape[1] > 1 and images["test"].shape[1] == 1
    assert (images["train"][:, 0] != images["train"][:, 1]).mean() > 0.5
    for name in ids:
        masks = np.unpackbits(packed[name][:], axis=-1, count=50).reshape(-1, 101, 50, 50)
        assert (masks == chan_vese(images[name][:].reshape(-1, 50, 50))).all()
    assert images.attrs["mean"] == pytest.approx(images["train"][:, 0].mean() / 255)


@pytest.mark.parametrize("variants", [None, 1])
def test_a_loaded_split_is_the_stored_one_in_less_memory(variants, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CHUNK_BYTES", 20_000)  # several chunks in each of several shards
    monkeypatch.setattr(store, "SHARD_BYTES", 160_000)
    stores, _ = build(tmp_path, "samples", 40, size=20)
    stored = zarr.open_group(stores["sequences"] / "store.zarr")["train"]
    assert stored.chunks[0] < stored.shards[0] < stored.shape[0]
    packed = stored[:, :variants]
    data = Sequences.load(stores, "train", torch.device("cpu"), variants)
    for variant in range(packed.shape[1]):
        expected = np.unpackbits(packed[:, variant], axis=-1, count=20)
        assert np.array_equal(data.batch(slice(None), variant).masks, expected)
    assert data.frames.nbytes < 0.8 * packed.nbytes
    assert np.array_equal(Store(stores["sequences"]).read("train", 4, 17, variants), packed[4:17])


def test_a_streamed_split_scores_as_a_whole_one(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "PART", 6)
    stores, _ = build(tmp_path, "samples", 20, size=20)
    where = (stores, "train", torch.device("cpu"))
    whole, stream = Sequences.load(*where), Stream(*where)
    assert len(list(stream)) > 2
    found, expected = (Counts(Threshold(), stream.count, "threshold", Target()) for _ in range(2))
    for part in stream:
        found.add(part)
    expected.add(whole)
    assert len(found.arrays["next_step"]) == len(whole)
    del found.arrays["swapped"], expected.arrays["swapped"]  # images are swapped within a part
    np.testing.assert_equal(found.arrays, expected.arrays)


@pytest.mark.parametrize(
    "harm", [flip_a_byte, lambda path: path.unlink(), lambda path: path.write_bytes(b"")]
)
def test_a_harmed_shard_is_an_error(harm, tmp_path):
    stores, _ = build(tmp_path, "samples", 6, size=16)
    harm(
        next(
            path
            for path in (stores["sequences"] / "store.zarr/test/c").rglob("*")
            if path.is_file()
        )
    )
    with pytest.raises(UserError, match="shard .* is (missing|damaged)"):
        Store(stores["sequences"]).read("test")


@pytest.mark.parametrize(
    "source, count", [("wsd", 200), ("bsd", 500), ("cifar10", 300), ("cifar100", 300)]
)
def test_the_real_archives(source, count, archives, tmp_path):
    inputs, ids = build(tmp_path, source, count if "cifar" in source else None, archives)
    names = [name for part in ids.values() for name in part]
    assert len(set(names)) == len(names) == count
    assert [len(part) / count for part in ids.values()] == pytest.approx([0.7, 0.1, 0.2], abs=0.01)
    if "cifar" in source:
        pictures = sources.cifar(archives / ARCHIVES[source][0].name, 1 + (source == "cifar100"))
        labels = Counter(picture.label for picture in pictures if picture.name in names)
        assert set(labels.values()) == {count // int(source[5:])}
