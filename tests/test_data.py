"""Splits, augmentation and the stores."""

import json
from collections import Counter

import numpy as np
import pytest
import torch
import zarr
from projects import flip_a_byte
from scipy import ndimage
from small import design, photographs

from echolevel import chan_vese
from echolevel.config.archives import ARCHIVES
from echolevel.data import batches, human, prepare, sequences, sources, store
from echolevel.data.augment import augment, to_bytes
from echolevel.data.batches import Sequences, Stream
from echolevel.data.store import Store
from echolevel.errors import UserError
from echolevel.evaluation.counts import count
from echolevel.models.baselines import Threshold
from echolevel.task import Task


def build(folder, source, images, archives=None, size=64):
    study = design("laptop").study.model_dump(include={"split", "augment", "solver"})
    stores = {name: folder / name for name in ("images", "sequences")}
    inputs = {f"archive/{a.name}": archives / a.name for a in ARCHIVES[source]}
    settings = study | {"source": source, "images": images, "seed": 0, "size": size}
    prepare.run(Task(settings, inputs, stores | {"listing": folder / "split.json"}))
    sequences.run(Task(settings, stores, stores | {"timing": folder / "timing.json"}))
    return stores | inputs, json.loads((folder / "split.json").read_text())["ids"]


def test_rotation_matches_scipy():
    image = photographs(1)[0]
    ours = augment(image, np.random.default_rng(0), flip=0, angles=[60], noise_variance=0)
    expected = ndimage.rotate(image / 255, 60, reshape=False, order=1, mode="reflect")
    assert np.abs(ours.astype(int) - to_bytes(expected)).max() <= 1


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
    found, expected = (
        count(Threshold(), parts, stream.count, "threshold")[0] for parts in (stream, [whole])
    )
    np.testing.assert_equal(found, expected)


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
    if source == "wsd":
        human.run(Task({}, inputs, {"masks": tmp_path / "human.npz"}))
        shares = np.load(tmp_path / "human.npz")["human"].mean((1, 2))
        assert len(shares) >= 4 and shares.min() > 0 and shares.max() < 0.9
