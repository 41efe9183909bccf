"""The solver against scikit-image's."""

import numpy as np
import pytest
from skimage import segmentation
from small import photographs

from echolevel import chan_vese


def board(shape):
    rows, columns = np.indices(shape)
    return ((rows // 4 + columns // 4) % 2 == 0) - 0.5


def oracle(image, steps, start=None, **parameters):
    parameters = {"mu": 0.2, "dt": 0.5} | parameters
    start = board(image.shape) if start is None else start
    return segmentation.chan_vese(
        image / 255, tol=0, max_num_iter=steps, init_level_set=start, **parameters
    )


@pytest.mark.parametrize(
    "shape, parameters",
    [
        ((64, 64), {}),
        ((37, 90), {}),
        ((80, 33), {"mu": 0.05, "dt": 1.0}),
        ((64, 64), {"mu": 0.5, "lambda1": 2, "lambda2": 0.7}),
    ],
)
def test_agrees_with_scikit_image(shape, parameters):
    images = photographs(6, *shape)
    masks = chan_vese(images, **parameters)
    assert masks.shape == (6, 101, *shape) and masks.dtype == bool
    assert (masks[:, 0] == (board(shape) > 0)).all()
    assert (masks[:, 100] != masks[:, 0]).mean() > 0.2
    for step in (3, 45, 100):
        expected = np.array([oracle(image, step, **parameters) for image in images])
        assert (masks[:, step] == expected).mean() >= 0.999


@pytest.mark.parametrize("ours, theirs", [("sine", "checkerboard"), ("disk", "disk")])
def test_the_other_starts_are_scikit_images(ours, theirs):
    images = photographs(4)
    expected = np.array([oracle(image, 60, theirs) for image in images])
    assert (chan_vese(images, 60, start=ours, square=5)[:, -1] == expected).mean() >= 0.999


def test_an_array_is_the_start():
    images = photographs(3)
    rows, columns = np.indices((64, 64))
    phi = np.array([1 - np.hypot(rows - 20, columns - x) / 15 for x in (20, 30, 40)])
    expected = np.array([oracle(image, 60, own) for image, own in zip(images, phi, strict=True)])
    masks = chan_vese(images, 60, start=phi)
    assert (masks[:, 0] == (phi > 0)).all() and (masks[:, -1] == expected).mean() >= 0.999

    mask = phi[0] > 0
    expected = chan_vese(images, 60, start=np.stack([mask - 0.5] * 3))
    for same in (mask, mask * 1.0, mask * np.uint8(255), np.asfortranarray(mask), mask.tolist()):
        assert (chan_vese(images, 60, start=same) == expected).all()


def test_threads_do_not_change_a_large_image():
    image = photographs(1, 400)
    assert (chan_vese(image, 60, threads=1) == chan_vese(image, 60, threads=2)).all()


def test_range_and_type_do_not_matter():
    images = photographs(2)
    assert (chan_vese(images) == chan_vese(images.astype(np.int32) * 4 - 500)).all()


def test_blank_and_tiny_images():
    assert (chan_vese(np.zeros((1, 16, 16)))[0, -1] == oracle(np.zeros((16, 16)), 100)).all()
    assert chan_vese(np.ones((2, 1, 1)), 3).shape == (2, 4, 1, 1)


@pytest.mark.parametrize(
    "images, options, cause",
    [
        (np.zeros((8, 8)), {}, "image\\[None\\]"),
        (np.full((1, 8, 8), np.nan), {}, "NaN"),
        (np.zeros((1, 8, 8)), {"dt": 0}, "dt must be above 0"),
        (np.zeros((1, 8, 8)), {"start": "ring"}, "checkerboard, sine or disk"),
        (np.zeros((1, 8, 8)), {"scheme": "implicit"}, "scheme must be semi_implicit or explicit"),
        (np.full((1, 8, 8), np.nan), {"scheme": "explicit"}, "NaN or infinite"),
        (np.zeros((64, 80, 3)), {}, "one colour image"),
        (np.zeros((64, 80, 4)), {}, "one colour image"),
        (np.zeros((1, 8, 8)), {"start": np.ones((8, 9))}, "start must have the image's shape"),
        (np.zeros((1, 8, 8)), {"start": None}, "start must have the image's shape"),
        (np.zeros((3, 8, 8)), {"start": np.ones((2, 8, 8))}, "start holds 2 arrays for 3"),
        (np.zeros((1, 8, 8)), {"start": np.full((8, 8), np.nan)}, "start holds NaN"),
        (np.zeros((1, 8, 8)), {"start": np.full((8, 8), "a")}, "start must hold numbers"),
        (np.zeros((1, 8, 8)), {"start": np.arange(64).reshape(8, 8)}, "start is neither"),
    ],
)
def test_bad_input_is_named(images, options, cause):
    with pytest.raises(ValueError, match=cause):
        chan_vese(images, **options)
