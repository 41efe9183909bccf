"""The explicit scheme against a NumPy version, and against the masks of the thesis's author."""

import io
import zipfile
from collections import defaultdict
from functools import partial

import explicit_numpy
import numpy as np
import pytest
from PIL import Image
from small import photographs

from echolevel import chan_vese
from echolevel.config.archives import ARCHIVES
from echolevel.solver.evolution import Solver
from echolevel.solver.start import initial_level_set

as_coded = partial(chan_vese, mu=0.1, scheme="explicit", start="lattice")


def test_the_lattice_is_the_signed_distance_to_its_squares():
    for height in range(9, 26):
        for width in range(9, 42, 3):
            ours = initial_level_set((height, width), "lattice", 4)
            np.testing.assert_allclose(-ours, explicit_numpy.lattice((height, width)), atol=1e-6)


@pytest.mark.parametrize(
    "shape, parameters",
    [((32, 32), {}), ((75, 130), {}), ((90, 41), {"dt": 0.2, "lambda1": 1.5})],
)
def test_agrees_with_numpy_in_double_precision(shape, parameters):
    images = photographs(6, *shape)
    masks = as_coded(images, **parameters)
    expected = [explicit_numpy.evolve(image, dtype=np.float64, **parameters) for image in images]
    assert (masks[:, 100] != masks[:, 0]).mean() > 0.2
    assert (masks == expected).mean(axis=(0, 2, 3)).min() >= 0.999


@pytest.mark.parametrize("mu", [3e3, 1e5])
def test_agrees_where_the_curvature_matters(mu):
    """Only the first steps are compared: at such a weight, rounding errors soon grow."""
    images = photographs(6, 60, 90)
    masks = as_coded(images, 5, mu=mu, dt=0.8)
    expected = [explicit_numpy.evolve(image, 5, mu, 0.8) for image in images]
    assert (masks != as_coded(images, 5, mu=0, dt=0.8)).mean() > 0.005
    assert (masks != expected).mean() < 0.0002


def test_bytes_keep_their_scale_and_other_types_are_stretched():
    images = photographs(3)
    solve = partial(as_coded, steps=5, mu=3e3)
    for same in (images / 255, images.astype(np.uint16) * 257, images * 2.0 - 90):
        assert (solve(same) != solve(images)).mean() < 0.0002
    assert (solve(images // 4) != solve(images)).mean() > 0.005


def test_frames_come_one_at_a_time_too():
    image = np.asfortranarray(photographs(1, 40, 70)[0])
    frames = Solver(image.shape, mu=0.1, start="lattice", scheme="explicit").frames(image)
    assert np.array_equal(list(frames), as_coded(image[None])[0])


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (16, 16)])
def test_a_blank_image_keeps_its_start(shape):
    start = np.indices(shape).sum(axis=0) % 2 - 1.0 + np.eye(*shape) * 2
    masks = as_coded(np.zeros((1, *shape)), 3, mu=0, start=start)
    assert (masks == (start > 0)).all()


def test_agrees_with_the_authors_frames(archives):
    originals = {}
    for archive in ARCHIVES["wsd"]:
        with zipfile.ZipFile(archives / archive.name) as files:
            originals |= {name: files.read(name) for name in files.namelist() if "src_bw" in name}
    frames = defaultdict(dict)
    with zipfile.ZipFile(archives / "author-frames.zip") as files:
        for member in files.namelist():
            name, _, step = member.removesuffix(".png").rpartition("/")
            frames[name][int(step)] = np.asarray(Image.open(files.open(member)).convert("1"))
    agreement = []
    for name, theirs in frames.items():
        content = originals[f"{name}/src_bw/{name.partition('/')[2]}.png"]
        ours = as_coded(np.asarray(Image.open(io.BytesIO(content)).convert("L"))[None])[0]
        agreement.append(np.mean([ours[step] == mask for step, mask in theirs.items()]))
    print(f"median agreement: {np.median(agreement):.4f}")
    assert len(agreement) == 40 and np.median(agreement) >= 0.98
