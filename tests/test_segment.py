"""echolevel segment."""

import csv
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from small import photographs

import echolevel
from echolevel import chan_vese, read_image, read_mask
from echolevel.cli import main
from echolevel.config.datasets import Dataset
from echolevel.data.own_files import OwnFiles
from echolevel.records.hash_cache import HashCache


def segment(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["segment", *map(str, arguments)])
    return ended.value.code


def save(folder, *names):
    for name, image in zip(names, photographs(len(names), 70, 90), strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


def cells(path, shift=0):
    """Three bright squares of 100, 64 and 36 pixels on a noisy ground. Returns their numbers."""
    numbers = np.zeros((60, 80), np.uint8)
    numbers[5:15, 10:20], numbers[20:28, 50:58], numbers[40:46, 30:36] = 1, 2, 3
    numbers = np.roll(numbers, shift, 1)
    pixels = 40 + 150 * (numbers > 0) + np.random.default_rng(0).integers(0, 20, numbers.shape)
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    return numbers


def table(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_masks_are_the_librarys_at_the_original_size(tmp_path):
    save(tmp_path / "in", "a b.png", "deep/é.TIF")
    assert segment(tmp_path / "in", "--out", tmp_path / "out", "--overlay", "--animation") == 0
    assert len(listing(tmp_path / "out")) == 6
    expected = echolevel.segment(read_image(tmp_path / "in/deep/é.TIF"))
    assert (np.asarray(Image.open(tmp_path / "out/deep/é.png")) == 255 * expected).all()
    assert Image.open(tmp_path / "out/a b.overlay.png").size == (90, 70)
    assert Image.open(tmp_path / "out/a b.gif").n_frames > 1
    assert segment(tmp_path / "in", "--out", tmp_path / "out", "--size", 40) == 0
    assert Image.open(tmp_path / "out/a b.png").size == (90, 70)


def test_the_thesis_option_is_chan_vese_with_its_defaults(tmp_path):
    save(tmp_path, "a.png")
    segment(tmp_path / "a.png", "--out", tmp_path / "out", "--thesis", "--animation")
    expected = chan_vese(read_image(tmp_path / "a.png")[None])[0, -1]
    assert np.array_equal(read_mask(tmp_path / "out/a.png"), expected)
    assert Image.open(tmp_path / "out/a.gif").n_frames > 20


def test_an_unsettled_mask_is_no_success(tmp_path, capsys):
    cells(tmp_path / "a.png")
    options = ("--out", tmp_path / "out", "--start", "checkerboard", "--steps", 1, "--csv")
    assert segment(tmp_path / "a.png", *options) == 3
    said = capsys.readouterr().err
    assert "a.png: its mask has not settled" in said and "Segmented 0 of 1" in said
    assert table(tmp_path / "out/images.csv")[1][-1] == "no"


def test_numbered_objects_and_their_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    numbers = cells("=a, b.png")
    Image.new("L", (9, 9)).save("blank.png")
    for _ in range(2):
        assert segment(".", "--out", "out", "--labels", "--csv") == 0
    assert np.array_equal(tifffile.imread("out/=a, b.labels.tif"), numbers)
    assert [row[:5] for row in table(tmp_path / "out/images.csv")] == [
        ["image", "plane", "objects", "area", "share"],
        ["./=a, b.png", "1", "3", "200", "0.0416667"],
        ["blank.png", "1", "0", "0", "0"],
    ]
    assert [row[2:] for row in table(tmp_path / "out/objects.csv")[1:]] == [
        ["1", "100", "14.5", "9.5"],
        ["2", "64", "53.5", "23.5"],
        ["3", "36", "32.5", "42.5"],
    ]
    (tmp_path / "out/images.csv").write_text("my,own\n")
    assert "not from echolevel" in segment(".", "--out", "out", "--csv")


def test_each_plane_of_one_channel(tmp_path, capsys):
    truths = [cells(tmp_path / f"{shift}.png", shift) for shift in (0, 7)]
    planes = [np.asarray(Image.open(tmp_path / f"{shift}.png")) for shift in (0, 7)]
    stack = np.array([[plane[::-1], plane] for plane in planes])
    tifffile.imwrite(path := tmp_path / "stack.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    assert segment(path, "--out", tmp_path / "out") == 1
    assert "--planes" in capsys.readouterr().err
    options = ("--planes", "--channel", 2, "--labels", "--overlay")
    for _ in range(2):
        assert segment(path, "--out", tmp_path / "out", *options) == 0
    assert np.array_equal(tifffile.imread(tmp_path / "out/stack.labels.tif"), truths)
    assert np.array_equal(tifffile.imread(tmp_path / "out/stack.tif"), 255 * (np.array(truths) > 0))
    assert tifffile.imread(tmp_path / "out/stack.overlay.tif").shape == (2, 60, 80, 3)
    assert segment(path, "--out", tmp_path / "out", "--planes") == 0  # every channel of each
    assert np.array_equal(
        tifffile.imread(tmp_path / "out/stack.tif")[1::2] > 0, np.array(truths) > 0
    )


def test_the_side_and_a_start_from_a_file_or_a_folder(tmp_path):
    truth = cells(image := tmp_path / "a.png") > 0
    (tmp_path / "starts").mkdir()
    Image.fromarray(~np.roll(truth, 2, 0)).save(tmp_path / "starts/a.bmp")
    for option in [
        ("--side", "dark"),
        *(("--start", tmp_path / s) for s in ("starts", "starts/a.bmp")),
    ]:
        assert segment(image, "--out", tmp_path / "out", *option) == 0
        assert np.array_equal(read_mask(tmp_path / "out/a.png"), ~truth)
    assert "nor one of threshold" in segment(image, "--out", tmp_path / "out", "--start", "otzu")


def test_outputs_may_be_a_datasets_masks_but_never_its_images(tmp_path):
    save(tmp_path / "in", "a.png", "b.png", "c.png")
    segment(tmp_path / "in", "--out", tmp_path / "in/out", "--overlay", "--labels", "--animation")
    own = OwnFiles(tmp_path, HashCache(tmp_path / "hashes.json"))
    assert list(own.dataset("own", Dataset(folder="in"))[0]) == ["a.png", "b.png", "c.png"]
    assert len(own.dataset("own", Dataset(folder="in", masks="in/out"))[1]) == 3


def test_only_the_output_folder_need_be_writable(tmp_path):
    """Files stand where numba's cache folders would go, which holds for root too."""
    package, litter = tmp_path / "site/echolevel", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(echolevel.__file__).parent, package, ignore=litter)
    (package / "solver/__pycache__").touch()
    truth = cells(tmp_path / "a.png") > 0
    program = [sys.executable, "-c", "from echolevel.cli import main; main()"]
    environment = {"HOME": str(tmp_path / "a.png/home"), "PYTHONPATH": str(package.parent)}
    command = [*program, "segment", "a.png", "--out", "out"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert np.array_equal(read_mask(tmp_path / "out/a.png"), truth)


def test_no_two_inputs_share_an_output(tmp_path):
    names = ["x/a.png", "x/a.jpg", "y/a.png", "y/b.png", "y/b.overlay.bmp", "y/c.png"]
    save(tmp_path, *names)
    assert (
        segment(
            tmp_path / "x",
            tmp_path / "y",
            tmp_path / "y/c.png",
            "--out",
            tmp_path / "out",
            "--overlay",
        )
        == 0
    )
    assert len(listing(tmp_path / "out")) == 2 * len(names)
    assert "c.png" in listing(tmp_path / "out")


def test_inputs_are_never_overwritten_nor_outputs_segmented(tmp_path):
    save(tmp_path, "a.png")
    before = (tmp_path / "a.png").read_bytes()
    assert "is one of the inputs" in segment(tmp_path, "--out", tmp_path)
    for _ in range(2):
        assert segment(tmp_path, "--out", tmp_path / "masks") == 0
    assert (
        listing(tmp_path) == ["a.png", "masks/a.png"]
        and (tmp_path / "a.png").read_bytes() == before
    )


def test_only_earlier_outputs_are_replaced(tmp_path):
    save(tmp_path, "in/a.jpg", "in/sub/a.png", "drawn/a.png")
    assert "is one of the inputs" in segment(tmp_path / "in", "--out", tmp_path / "in/sub")
    assert "not from echolevel" in segment(tmp_path / "in", "--out", tmp_path / "drawn")
    for _ in range(2):
        assert segment(tmp_path / "in", "--out", tmp_path / "out", "--animation") == 0


def test_it_carries_on_past_a_bad_file(tmp_path, capsys):
    save(tmp_path / "in", "b.png")
    (tmp_path / "in/a.png").write_text("no")
    (tmp_path / "in/loop.png").symlink_to("loop.png")
    assert segment(tmp_path / "in", tmp_path / "absent.png", "--out", tmp_path / "out") == 1
    assert listing(tmp_path / "out") == ["b.png"]
    errors = capsys.readouterr().err
    assert "a.png: it is not a PNG" in errors and "absent.png: there is no such" in errors
    assert "loop.png: it cannot be read (Too many levels" in errors


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_trained_model_and_pickled_weights(built, tmp_path):
    model = shutil.copytree(built.results / "models/samples/cgru/seed0", tmp_path / "model")
    truth = cells(tmp_path / "a.png") > 0
    arguments = (tmp_path / "a.png", "--out", tmp_path / "out", "--model", model)
    assert segment(*arguments) == 0
    assert np.array_equal(read_mask(tmp_path / "out/a.png"), truth)
    assert "runs only at --size 48" in segment(*arguments, "--size", 100)
    (model / "weights.safetensors").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    assert "cannot load" in segment(*arguments)
    assert not (tmp_path / "sprung").exists()
