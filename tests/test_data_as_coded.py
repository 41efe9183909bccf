"""The data of the experiment as coded: file order, own size, and augmentation after the solver."""

import hashlib

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from small import design, photographs
from test_data import build

from echolevel import chan_vese
from echolevel.config.data import SolveSettings
from echolevel.data import originals, sequences, store
from echolevel.data.batches import Sequences
from echolevel.data.file_order import split_in_order
from echolevel.errors import UserError
from echolevel.task import Task, UserFile

SHARES = {"train": 0.8, "validation": 0.1, "test": 0.1}
SOLVER = {"mu": 0.1, "scheme": "explicit", "start": "lattice"}
AS_CODED = {
    "split": SHARES | {"order": "file"},
    "augment": {"variants": 8, "rotate": 0.5, "noise_variance": 0, "after_solver": True},
    "solver": SOLVER | {"own_size": True},
}


def unpacked(stores, split):
    packed = store.Store(stores["sequences"]).read(split)
    return np.unpackbits(packed, axis=-1, count=packed.shape[-2]).astype(bool)


def test_file_order_cuts_three_runs_and_pulls_a_copy_forward():
    family = np.array([*range(19), 1])
    parts = [list(part) for part in split_in_order(family, SHARES).values()]
    assert parts == [[0, 1, 19, *range(2, 15)], [15, 16], [17, 18]]
    with pytest.raises(UserError, match="too few images"):
        split_in_order(np.array([0, 1, 0, 1]), SHARES)


@given(st.lists(st.integers(0, 12), max_size=50))
def test_file_order_keeps_families_together(others):
    family = np.array([*others, 2, 0, 1])
    parts = split_in_order(family, SHARES).values()
    assert sorted(np.concatenate(list(parts))) == list(range(len(family))) and all(map(len, parts))
    assert sum(len(set(family[part])) for part in parts) == len(set(family))


def test_masks_are_solved_on_each_files_own_pixels_and_then_resized(tmp_path):
    files, pixels = {}, {}
    for index, shape in enumerate([(90, 141), (20, 27), (130, 75), (50, 50), (64, 99)]):
        path = tmp_path / f"{index}.png"
        pixels[path.name] = photographs(5, *shape)[index] // 8 + 40  # faint, so a stretch shows
        Image.fromarray(pixels[path.name]).save(path)
        files[path.name] = UserFile(str(path), hashlib.sha256(path.read_bytes()).hexdigest())
    changes = AS_CODED | {"solver": AS_CODED["solver"] | {"mu": 30}}
    stores, ids = build(tmp_path, "folder", None, size=44, files=files, **changes)
    assert sum(ids.values(), []) == list(files)
    for split, names in ids.items():
        for name, stored in zip(names, unpacked(stores, split)[:, 0], strict=True):
            masks = torch.from_numpy(chan_vese(pixels[name][None], **SOLVER | {"mu": 30})).double()
            share = torch.nn.functional.interpolate(masks, 44, mode="bilinear", antialias=True)[0]
            clear = (share - 0.5).abs().numpy() > 1 / 255
            assert clear.mean() > 0.9 and (stored == (share > 0.5).numpy())[clear].all()


@pytest.mark.parametrize("own_size", [True, False])
def test_a_variants_masks_move_with_its_image(own_size, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CHUNK_BYTES", 20_000)  # several shards
    monkeypatch.setattr(store, "SHARD_BYTES", 400_000)
    changes = {
        "augment": AS_CODED["augment"] | {"angles": [90]},
        "solver": SOLVER | {"own_size": own_size, "steps": 30},
    }
    stores, _ = build(tmp_path, "samples", 19, size=32, **changes)
    images, masks = store.Store(stores["images"]).read("train"), unpacked(stores, "train")
    drawn = []
    for pictures, frames in zip(images, masks, strict=True):
        both = np.concatenate([pictures[:, None], frames], axis=1)
        for variant in both[1:]:
            (found,) = [
                (rows < 0, columns < 0, turns)
                for rows in (1, -1)
                for columns in (1, -1)
                for turns in (0, 1)
                if (np.rot90(both[0, :, ::rows, ::columns], turns, (1, 2)) == variant).all()
            ]
            drawn.append(found)
    assert np.mean(drawn, axis=0) == pytest.approx([0.5] * 3, abs=0.15)
    assert len(Sequences.load(stores, "train", torch.device("cpu"))) == len(images)


def test_solving_at_own_size_needs_augmentation_after_the_solver():
    with pytest.raises(UserError, match="needs augment.after_solver"):
        design("laptop", solver={"own_size": True})


def test_damaged_originals_are_an_error(tmp_path):
    stores, _ = build(tmp_path, "samples", 4, size=16, **AS_CODED)
    path = stores["images"] / originals.NAME
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)
    solver = design("laptop").study.solver.model_dump() | AS_CODED["solver"]
    with pytest.raises(UserError, match="originals.npz is missing or damaged"):
        sequences.run(Task(stores, {"sequences": tmp_path / "again"}), SolveSettings(solver=solver))


@pytest.mark.parametrize("source", ["wsd", "bsd", "cifar100"])
def test_the_real_archives(source, archives, tmp_path):
    stores, ids = build(tmp_path, source, 10, archives, **AS_CODED)
    names = sum(ids.values(), [])
    assert names == sorted(names) and [len(part) for part in ids.values()] == [8, 1, 1]
    # Chan-Vese parts bright from dark, so each last mask must follow its own image.
    images, masks = store.Store(stores["images"]).read("train"), unpacked(stores, "train")
    for image, last in zip(images[:, -1], masks[:, -1, -1], strict=True):
        assert abs(np.corrcoef(image.ravel(), last.ravel())[0, 1]) > 0.5
