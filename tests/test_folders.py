"""Folders as they come: which files are images, and which mask belongs to which."""

import numpy as np
import pytest
from PIL import Image
from projects import Project
from small import photographs

from echolevel.config.datasets import Dataset, MaskKeys
from echolevel.data.labelled import from_files
from echolevel.data.own_files import OwnFiles
from echolevel.errors import UserError
from echolevel.records.hash_cache import HashCache

PHOTOGRAPHS = photographs(4, 32)


def write(root, template, pictures):
    for index, pixels in enumerate(pictures):
        path = root / "data" / template.format(index)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)


def lay_out(root, image, mask):
    write(root, image, PHOTOGRAPHS)
    write(root, mask, (PHOTOGRAPHS > 128) * np.uint8(255))


def plan(root, **keys):
    dataset = Dataset(**{"folder": "data"} | keys)
    return OwnFiles(root, HashCache(root / "hashes.json")).dataset("own", dataset)


LAYOUTS = [
    ("00{}.bmp", "00{}.png", {"image_pattern": "*.bmp", "mask_pattern": "*.png"}),
    ("00{}.BMP", "00{}.PNG", {"mask_pattern": "*.png"}),
    ("a/x{}.png", "a/x{}_mask.png", {"mask_pattern": "*_mask.png"}),
    ("v1.{} (a).tif", "v1.{} (a)-d.png", {"mask_pattern": "{name}-d.*"}),
    ("img_{}.png", "mask_{}.jpg", {"image_pattern": "img_*", "mask_pattern": "mask_*"}),
    ("images/{}.jpg", "masks/{}.jpg", {"image_pattern": "images/*", "mask_pattern": "masks/*"}),
    ("{}.png", "GroundTruth/{}.png", {"masks": "data/GroundTruth"}),
    ("{}.jpg", "gt/{}_gt.png", {"masks": "data/gt", "mask_pattern": "*_gt.png"}),
    (
        "{0}/images/{0}.png",
        "{0}/masks/other.png",
        {"image_pattern": "{id}/images/{id}.png", "mask_pattern": "{id}/masks/*.png"},
    ),
]


@pytest.mark.parametrize("image, mask, keys", LAYOUTS)
def test_masks_are_never_taken_for_images(image, mask, keys, tmp_path):
    lay_out(tmp_path, image, mask)
    with pytest.raises(UserError, match="4 of the images may be masks.*mask_pattern"):
        plan(tmp_path)
    assert len(plan(tmp_path, image_pattern="*")[0]) == 8
    images, masks = plan(tmp_path, **keys)
    assert list(images) == [image.format(index) for index in range(4)]
    assert {name: file.path for name, file in masks.items()} == {
        image.format(index): str(tmp_path / "data" / mask.format(index)) for index in range(4)
    }


def test_related_photographs_are_not_ambiguous(tmp_path):
    for template in ("{}.png", "{}_2.png", "day 2/{}.png", "segment {}.jpg"):
        write(tmp_path, template, PHOTOGRAPHS)
    assert len(plan(tmp_path)[0]) == 16


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"masks": "data"}, "share a folder"),
        ({"mask_pattern": "*_seg.png"}, r"no masks that match '\*_seg.png'"),
        ({"mask_pattern": "*_mask.png", "image_pattern": "*.tif"}, r"0 that match '\*.tif'"),
        ({"mask_pattern": "{a}_mask.png", "image_pattern": "{b}.jpg"}, "no wildcard in common"),
        ({"mask_pattern": "*_mask.png", "mask_labels": 2}, "no pixel of the masks is object"),
        ({"mask_pattern": "*_mask.png", "mask_labels": "0-255"}, "every pixel of the masks"),
        ({"mask_pattern": "*_mask.png", "mask_channel": 2}, "0_mask.png: it has no channel 2"),
    ],
)
def test_keys_that_do_not_fit_the_folder_are_refused(keys, cause, tmp_path):
    lay_out(tmp_path, "{}.jpg", "{}_mask.png")
    with pytest.raises(UserError, match=cause):
        plan(tmp_path, **keys)


def test_a_key_that_would_do_nothing_is_refused():
    with pytest.raises(ValueError, match="mask_labels has no effect without masks"):
        Dataset(folder="data", mask_labels=2)
    with pytest.raises(ValueError, match="must hold . or a wildcard"):
        Dataset(folder="data", mask_pattern="_mask.png")


def test_a_looping_link_is_one_bad_file(tmp_path):
    write(tmp_path, "{}.png", PHOTOGRAPHS)
    (tmp_path / "data/loop.png").symlink_to("loop.png")
    with pytest.raises(UserError, match=r"used:\n.*loop.png: it cannot be read \(Too many[^\n]*$"):
        plan(tmp_path)


def stored(root, **keys):
    """The folder's objects and voids, as the workflow and fit read them."""
    chosen = MaskKeys(**{key: keys[key] for key in keys.keys() & MaskKeys.model_fields})
    examples = [read() for read in from_files(*plan(root, **keys), chosen).values()]
    return {"human": [e.mask for e in examples], "void": [e.void for e in examples]}


def test_the_chosen_label_and_the_void_are_read(tmp_path):
    levels = np.zeros((32, 32), np.uint8)
    levels[2:30, 2:20], levels[8:16, 4:12], levels[:, 28:] = 128, 255, 7
    write(tmp_path, "{}.bmp", PHOTOGRAPHS)
    write(tmp_path, "{}.png", [levels] * 3)
    found = stored(tmp_path, mask_pattern="*.png", mask_labels=255, mask_void=7)
    assert np.array_equal(found["human"], [levels == 255] * 3)
    assert np.array_equal(found["void"], [levels == 7] * 3)


def test_several_masks_are_joined_as_asked(tmp_path):
    write(tmp_path, "{}.bmp", PHOTOGRAPHS)
    columns = np.indices((32, 32))[1]
    for width in (5, 10, 20):
        write(tmp_path, f"{{}}/{width}.png", [columns < width] * 4)
    keys = {"mask_pattern": "{name}/*.png"}
    with pytest.raises(UserError, match="0.bmp has several masks"):
        plan(tmp_path, **keys)
    for how, width in [("union", 20), ("majority", 10)]:
        found = stored(tmp_path, several_masks=how, **keys)["human"]
        assert np.array_equal(found, [columns < width] * 4)


def test_the_workflow_follows_the_patterns_and_the_mask_keys(tmp_path):
    keys = {"folder": "data", "mask_pattern": "{name}_mask.png", "mask_labels": 2}
    project = Project.create(tmp_path / "study", datasets={"samples": None, "own": keys})
    levels = np.indices((48, 48), np.uint8)[1] // 20
    write(project.path, "{}.bmp", PHOTOGRAPHS)
    write(project.path, "{}_mask.png", [levels] * 4)
    target = "results/mini/scores/own/solver.human.npz"
    for label in (2, 1):
        project.configure(datasets={"own": {"mask_labels": label}}).snakemake(target)
        tp, _, fn, _ = np.load(project.path / target)["counts"].T
        assert list(tp + fn) == [(levels == label).sum()] * 4
