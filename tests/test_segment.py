"""echolevel segment."""

import pickle
import shutil

import numpy as np
import pytest
from PIL import Image
from small import photographs

from echolevel import chan_vese, read_image
from echolevel.cli import main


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


def test_masks_are_the_solvers_at_the_original_size(tmp_path):
    save(tmp_path / "in", "a b.png", "deep/é.TIF")
    assert segment(tmp_path / "in", "--out", tmp_path / "out", "--overlay", "--animation") == 0
    assert len(listing(tmp_path / "out")) == 6
    expected = chan_vese(read_image(tmp_path / "in/deep/é.TIF")[None])[0, -1]
    assert (np.asarray(Image.open(tmp_path / "out/deep/é.png")) == 255 * expected).all()
    assert Image.open(tmp_path / "out/a b.overlay.png").size == (90, 70)
    assert Image.open(tmp_path / "out/a b.gif").n_frames > 20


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
    assert segment(tmp_path / "in", tmp_path / "absent.png", "--out", tmp_path / "out") == 1
    assert listing(tmp_path / "out") == ["b.png"]
    errors = capsys.readouterr().err
    assert "a.png: it is not a PNG" in errors and "absent.png: there is no such" in errors


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_trained_model_and_pickled_weights(built, tmp_path):
    model = shutil.copytree(built.results / "models/samples/cgru/seed0", tmp_path / "model")
    save(tmp_path, "a.png")
    arguments = (tmp_path / "a.png", "--out", tmp_path / "out", "--model", model)
    assert segment(*arguments) == 0
    mask = np.asarray(Image.open(tmp_path / "out/a.png"))
    assert mask.shape == (70, 90) and set(mask.flat) == {0, 255}
    assert "runs only at --size 48" in segment(*arguments, "--size", 100)
    (model / "weights.safetensors").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    assert "cannot load" in segment(*arguments)
    assert not (tmp_path / "sprung").exists()
