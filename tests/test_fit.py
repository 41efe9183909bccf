"""echolevel fit, and segmenting with what it writes."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from drawn import discs, iou, save
from PIL import Image
from projects import ROOT
from safetensors.numpy import load_file, save_file

import echolevel
from echolevel.cli import main
from echolevel.config.fitting import KINDS
from echolevel.errors import UserError


def run(*arguments):
    """The exit status, or the error's text."""
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    return ended.value.code


def settings(model):
    return json.loads((model / "settings.json").read_text())


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forest")
    given = save(folder, map(discs, range(4)))
    assert run("fit", *given, "--out", folder / "model", "--kind", "forest", "--seconds", 2) == 0
    return folder / "model"


def test_the_best_kind_is_chosen_recorded_and_finds_the_object_by_its_colour(tmp_path, capsys):
    images, masks = save(tmp_path, map(discs, range(8)))
    Image.new("RGB", (40, 40)).save(images / "unlabelled.png")
    assert run("fit", images, masks, "--out", model := tmp_path / "a b", "--seconds", 4) == 0
    said = capsys.readouterr().out
    printed = {k: float(v) for k, v in re.findall(r"(\w+) +IoU (\S+) on 2 held back", said)}
    assert list(printed) == list(KINDS) and "1 of the 9 images have no mask" in said
    assert printed[settings(model)["fitted"]] >= max(printed.values()) - 0.01
    assert len(settings(model)["images"]) == 8
    record = json.loads((model / "provenance.json").read_text())
    for path, digest in (
        (masks / "3.png", record["masks"]["3.png"]),
        (images / "3.png", record["images"]["3.png"]),
        (model / "weights.safetensors", record["outputs"]["weights.safetensors"]["sha256"]),
    ):
        assert hashlib.sha256(path.read_bytes()).hexdigest() == digest
    assert "echolevel/fitting/rls.py" in record["code"]["files"] and record["packages"]["torch"]

    new = discs(99, (450, 830), count=150)
    folder, _ = save(tmp_path / "new", [new])
    options = ("--model", model, "--overlay", "--animation", "--csv", "--labels")
    assert run("segment", folder, "--out", tmp_path / "out", *options) == 0
    written = echolevel.read_mask(tmp_path / "out/99.png")
    assert iou(written, new.mask) > 0.85 > 0.6 > iou(echolevel.segment(new.pixels), new.mask)
    assert np.array_equal(written, echolevel.segment(new.pixels, model=model))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_learns_from_one_image_and_takes_any_shape(kind, tmp_path, capsys):
    given = save(tmp_path, [discs(0, count=10)])
    assert run("fit", *given, "--out", model := tmp_path / "m", "--kind", kind, "--seconds", 5) == 0
    assert "has no score" in capsys.readouterr().out and settings(model)["fitted"] == kind
    new = discs(1)
    assert iou(mask := echolevel.segment(new.pixels, model=model), new.mask) > 0.8
    assert iou(echolevel.segment(new.pixels.astype(np.uint16) * 257, model=model), mask) > 0.99
    for shape in ((1, 1), (3, 500), (70, 5, 3)):
        assert echolevel.segment(np.full(shape, 9), model=model).shape == shape[:2]


def test_memory_grows_by_a_few_bytes_a_pixel(tmp_path):
    given = save(tmp_path, [discs(0)])
    run("fit", *given, "--out", model := tmp_path / "m", "--kind", "unet", "--seconds", 1)
    peaks = []
    for copies in (6, 12):
        pixels = np.tile(discs(1).pixels, (copies, copies, 1))
        tracemalloc.start()
        echolevel.segment(pixels, model=model)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 8 * (12**2 - 6**2) * discs(1).mask.size


def test_a_channel_and_mask_options_are_used_and_the_channel_is_remembered(tmp_path):
    for example in map(discs, range(3)):
        Image.fromarray(example.pixels).save(tmp_path / example.name)
        Image.fromarray(~example.mask).save(tmp_path / example.name.replace(".", "_gt."))
    options = ("--mask-pattern", "*_gt.png", "--mask-labels", 0, "--channel", "red")
    model = tmp_path / "model"
    assert (
        run("fit", tmp_path, tmp_path, "--out", model, *options, "--kind", "forest", "--seconds", 2)
        == 0
    )
    new = discs(5)
    assert iou(echolevel.segment(new.pixels * [1, 0, 0], model=model), new.mask) > 0.85


def test_one_empty_mask_is_an_example_and_only_empty_ones_are_refused(tmp_path):
    given = save(tmp_path, [discs(0), discs(1, count=0), discs(2, count=0)])
    assert run("fit", *given, "--out", tmp_path / "m", "--kind", "otsu") == 0
    assert settings(tmp_path / "m")["held_back"] in (["1.png"], ["2.png"])
    Image.new("L", (112, 96)).save(given[1] / "0.png")
    assert "no pixel of the masks is object" in run("fit", *given, "--out", tmp_path / "n")
    assert not (tmp_path / "n").exists()


def test_masks_that_do_not_match_are_all_named(tmp_path):
    images, masks = save(tmp_path, map(discs, range(3)))
    Image.new("L", (50, 200)).save(masks / "1.png")
    (masks / "2.png").rename(masks / "other.png")
    message = run("fit", images, masks, "--out", tmp_path / "m")
    assert "1.png: it is 50x200, but its image is 112x96" in message
    assert (
        "other.png: no image has this mask's name; see --image-pattern and --mask-pattern"
        in message
    )


def test_swapped_arguments_are_refused(tmp_path):
    images, masks = save(
        tmp_path, [discs(seed)._replace(pixels=discs(seed).pixels // 2) for seed in range(3)]
    )
    assert "the other way round" in run("fit", masks, images, "--out", tmp_path / "m")


def test_bad_arguments_and_other_files_under_out_are_refused(forest, tmp_path):
    images, masks = save(tmp_path, [discs(0)])
    for arguments, cause in (
        ((images, tmp_path / "no", "--out", "m"), "is not a folder"),
        ((images, masks, "--out", "m", "--kind", "u-net"), "nearest valid one is 'unet'"),
        ((images, masks, "--out", "m", "--seconds", "nan"), "seconds"),
        ((images, masks, "--out", masks), "not from echolevel fit"),
        ((images, masks, "--out", masks / "0.png"), "is a file"),
    ):
        assert cause in run("fit", *arguments)
    earlier = shutil.copytree(forest, tmp_path / "earlier")
    assert run("fit", images, masks, "--out", earlier, "--kind", "otsu") == 0
    (earlier / "notes.txt").write_text("mine")
    assert "not from echolevel fit" in run("fit", images, masks, "--out", earlier)
    assert settings(earlier)["fitted"] == "otsu" and (masks / "0.png").exists()


@pytest.mark.parametrize(
    "option", [{"mu": 0}, {"side": "dark"}, {"start": "disk"}, {"thesis": True}]
)
def test_the_solvers_options_are_refused(option, forest):
    with pytest.raises(UserError, match=f"leave {next(iter(option))} out"):
        echolevel.segment(discs(0).pixels, model=forest, **option)


def test_size_brings_another_magnification_back(forest):
    new = discs(7)
    large = new.pixels.repeat(6, 0).repeat(6, 1)
    assert iou(echolevel.segment(large, model=forest, size=112)[3::6, 3::6], new.mask) > 0.9


def test_a_damaged_model_is_refused(forest, tmp_path):
    model = shutil.copytree(forest, tmp_path / "model")
    weights = load_file(model / "weights.safetensors")
    weights["children"][0] = 10**9
    save_file(weights, model / "weights.safetensors")
    with pytest.raises(UserError, match="do not form trees"):
        echolevel.segment(discs(0).pixels, model=model)
    (model / "settings.json").write_text(json.dumps(settings(model) | {"format": 99}))
    with pytest.raises(UserError, match="has format 99"):
        echolevel.segment(discs(0).pixels, model=model)


def test_the_how_to(archives, tmp_path):
    page = (ROOT / "docs/fit.md").read_text().split("## A first try")[1].split("\n## ")[0]
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    (tmp_path / "stage1_train.zip").symlink_to(archives / "stage1_train.zip")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    quick = script.replace("--out my-model", "--out my-model --seconds 6")
    subprocess.run(
        ["bash", "-ec", quick], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
    )
    scores = []
    for image in (tmp_path / "new").iterdir():
        masks = (tmp_path / "nuclei" / image.stem / "masks").iterdir()
        truth = np.any([echolevel.read_mask(mask) for mask in masks], 0)
        scores.append(iou(echolevel.read_mask(tmp_path / "found" / image.name), truth))
    assert len(scores) == 10 and np.median(scores) > 0.7
