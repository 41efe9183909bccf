"""echolevel.segment finds the object, and says so when it has not."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from segment_accuracy import iou, nuclei, otsu
from skimage import data
from skimage.filters import threshold_otsu

from echolevel import read_image, segment
from echolevel.commands.segment_array import UnsettledWarning
from echolevel.errors import UserError
from echolevel.segmentation import threshold
from echolevel.segmentation.order import median_3x3, quantiles, ranked
from echolevel.segmentation.segmenter import SIDES
from echolevel.segmentation.settling import lowest_in_energy

pytestmark = pytest.mark.filterwarnings("error")

Y, X = np.mgrid[:160, :192]
SHAPES = {
    "tiny": np.hypot(Y - 100, X - 57) < 3,
    "small": np.hypot(Y - 100, X - 57) < 10,
    "large": np.hypot(Y - 80, X - 96) < 76,
    "nearly all": (abs(Y - 80) < 75) & (abs(X - 96) < 90),
    "across the frame": X < 70,
    "many": np.hypot(Y % 24 - 12, X % 24 - 12) < 8,
    "hairlines": (X % 24 == 5) & (abs(Y - 80) < 70),
}
DISC = SHAPES["small"]


def noisy(image, sigma=0.05):
    return image + np.random.default_rng(0).normal(0, sigma, image.shape)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", SHAPES)
def test_bright_and_dark_objects_of_any_size(name, sign):
    truth = SHAPES[name]
    for sigma, least in [(0, 1), (0.05, 1), (0.12, 0.95), (0.3, 0)]:
        image = sign * noisy(truth, sigma)
        assert iou(segment(image), truth) >= max(least, iou(otsu(image), truth) - 0.01)


@pytest.mark.parametrize("name", ["small", "large", "many"])
def test_heavy_noise_hot_pixels_and_uneven_light(name):
    truth = SHAPES[name]
    assert iou(segment(noisy(truth, 0.5)), truth) > 0.85
    spoilt = noisy(truth)
    spoilt[5, 7], spoilt[150, 3] = 500, -80
    assert np.array_equal(segment(spoilt), truth)
    for light in (X / 100, -((X - 96) ** 2 + (Y - 80) ** 2) / 12_000):
        assert iou(segment(noisy(truth) + light), truth) > 0.99


def test_a_speck_in_a_large_image_and_lone_pixels():
    truth = np.pad(SHAPES["tiny"], 500)
    assert np.array_equal(segment(noisy(truth, 0.08)), truth)
    dots = (X % 16 == 8) & (Y % 16 == 8)
    assert np.array_equal(segment(noisy(dots, 0.03)), dots)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (64, 64), (200, 300)])
def test_a_blank_image_has_no_object(shape):
    assert not segment(np.full(shape, 7)).any()
    assert min(shape) == 1 or not segment(noisy(np.zeros(shape))).any()


def test_scikit_images_coins_and_page():
    areas = np.bincount(segment(data.coins(), labels=True).ravel())[1:]
    assert (areas > 500).sum() == 24 and areas.max() < 3500
    page = segment(data.page())
    assert page.mean() < 0.2 and page[:, :60].mean() < 0.2 < otsu(data.page())[:, :60].mean()


def test_real_nuclei_beat_otsu(archives, tmp_path):
    if not (archives / "stage1_train.zip").exists():
        pytest.skip("needs the nuclei of BBBC038")
    pairs = [(read_image(path), truth) for path, truth in nuclei(archives, tmp_path, "tuning")]
    ours, peer = (
        np.mean([iou(f(image), truth) for image, truth in pairs]) for f in (segment, otsu)
    )
    assert ours > peer + 0.02


def test_otsu_matches_scikit_image():
    for image in (data.coins(), data.camera(), data.page()):
        assert threshold.otsu(image.astype(float))[0] == pytest.approx(threshold_otsu(image), abs=2)


def test_mu_removes_what_is_small():
    speck = (Y == 20) & (X == 20)
    assert np.array_equal(segment(DISC | speck, mu=0), DISC | speck)
    smooth = segment(DISC | speck, mu=0.5)
    assert not smooth[speck].any() and iou(smooth, DISC) > 0.95


@pytest.mark.parametrize("start", ["checkerboard", "sine", "disk", "lattice", "mask"])
def test_white_is_the_object_from_any_start(start):
    truth = np.hypot(Y - 70, X - 90) < 45
    for sign in (1, -1):
        first = np.roll(truth, 9, 1) if start == "mask" else start
        assert iou(segment(sign * noisy(truth), start=first), truth) > 0.99


def test_a_board_that_stands_still_has_not_settled():
    with pytest.warns(UnsettledWarning):
        assert segment(noisy(DISC), thesis=True, steps=10).mean() == pytest.approx(0.5, abs=0.01)


def test_colour_channels_and_planes():
    colour = np.dstack([DISC, SHAPES["many"], DISC * 0]).astype(np.uint8) * 200
    assert np.array_equal(segment(colour, channel="red"), DISC)
    assert np.array_equal(segment(np.dstack([DISC] * 3 + [DISC | True])), DISC)
    stack = segment(np.moveaxis(colour, 2, 0), planes=True, labels=True)
    assert [plane.max() for plane in stack] == [1, ndimage.label(SHAPES["many"])[1], 0]


@pytest.mark.parametrize(
    "image, options, cause",
    [
        (np.zeros((5, 40, 40)), {}, "planes=True"),
        (np.zeros((0, 4)), {}, "must have the shape"),
        ("a.png", {}, "read_image"),
        (np.full((9, 9), np.nan), {}, "NaN"),
        (DISC, {"side": "left"}, "side must be"),
        (DISC, {"mu": np.nan}, "mu must be"),
        (DISC, {"start": "circle"}, "start must be"),
    ],
)
def test_bad_input_is_refused(image, options, cause):
    with pytest.raises(UserError, match=cause):
        segment(image, **options)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=30)), st.sampled_from(SIDES))
@example(np.uint8([[1, 0], [0, 2]]), "dark")
def test_any_array_gives_a_mask_of_its_size(image, side):
    mask = segment(image, side=side)
    assert mask.shape == image.shape and mask.dtype == bool and not mask.all()


def test_a_roll_out_that_drifts_away_gives_its_best_mask():
    masks = [np.roll(DISC, step - 3, 1) for step in range(40)]
    best = lowest_in_energy(masks, DISC.astype(np.float32), 0.2)
    assert best.step == 3 and best.settled and np.array_equal(best.mask, DISC)
    assert not lowest_in_energy(masks[:3], DISC.astype(np.float32), 0.2).settled
    assert not lowest_in_energy([(X + Y) % 2 == 0] * 40, DISC.astype(np.float32), 0.2).settled


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (7, 9), (40, 31)])
def test_medians_and_quantiles_are_numpys_and_scipys(shape):
    values = np.random.default_rng(0).integers(0, 30, shape).astype(np.float32)
    shares = [0, 0.01, 0.5, 0.99, 1]
    assert quantiles(values, shares) == pytest.approx(np.quantile(values, shares))
    assert np.array_equal(median_3x3(values), ndimage.median_filter(values, 3))


@pytest.mark.parametrize("outlier", [0, 1e-30, 1e30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ranked_values_are_those_of_a_sort(dtype, outlier):
    random = np.random.default_rng(0)
    values = np.r_[random.normal(size=20_000), 1 + 1e-12 * random.random(500), outlier].astype(
        dtype
    )
    ranks = np.r_[0, len(values) - 1, random.integers(len(values), size=200)]
    assert np.array_equal(ranked(values, ranks), np.sort(values)[ranks])
