"""Masks are labels, however they were saved."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from echolevel import read_mask
from echolevel.errors import UserError

NUMBERS = np.zeros((64, 80), np.uint8)  # twelve numbered objects
for k in range(12):
    NUMBERS[4 + 20 * (k // 4) :, 5 + 18 * (k % 4) :][:11, :9] = k + 1
OBJECT = NUMBERS > 0
WHITE = OBJECT * np.uint8(255)
RIM = np.roll(OBJECT, 2, 1) & ~OBJECT
VOC = [0, 0, 0, *[128, 0, 0] * 254, 224, 224, 192]


def picture(values, palette=None, mode=None, **options):
    image = Image.fromarray(values)
    if palette:
        image.putpalette(palette)
    return lambda path: (image.convert(mode) if mode else image).save(path, **options)


def paint(colour, ground):
    return np.where(OBJECT[..., None], np.uint8(colour), np.uint8(ground))


SAVED = {
    "bits.png": picture(OBJECT),
    "ones.png": picture(OBJECT.astype(np.uint8)),
    "numbers.png": picture(NUMBERS),
    "numbers-16.png": picture(NUMBERS.astype(np.uint16) ** 3),
    "numbers-32.tif": picture(NUMBERS.astype(np.int32), compression="tiff_lzw"),
    "numbers-float.tif": picture(NUMBERS.astype(np.float32)),
    "numbers-rgb.bmp": picture(NUMBERS, mode="RGB"),
    "numbers-opaque.png": picture(NUMBERS, mode="RGBA"),
    "numbers-lossless.webp": picture(NUMBERS, lossless=True),
    "bool.tif": lambda path: tifffile.imwrite(path, OBJECT),
    "imagej-inverted.tif": lambda path: tifffile.imwrite(path, WHITE, photometric="miniswhite"),
    "dark-blue.png": picture(paint([0, 0, 1], [0, 0, 0])),
    "on-transparent.png": picture(paint([0, 200, 220, 255], [0, 0, 0, 0])),
    "black-on-transparent.png": picture(paint([0, 0, 0, 255], [255, 255, 255, 0])),
    "faint-on-transparent.png": picture(paint([255, 0, 0, 100], [0, 0, 0, 0])),
    "grey-on-transparent.png": picture(paint([0, 255], [9, 0])),
    "on-transparent.tif": picture(paint([0, 0, 0, 255], [255, 255, 255, 0])),
    "white-palette-ground.png": picture(NUMBERS, [255, 255, 255, *range(36)]),
    "white-palette-ground.tif": picture(NUMBERS, [255, 255, 255, *range(36)]),
    "transparent-index.png": picture(~WHITE, VOC, transparency=255),
    "grey-palette.png": picture(WHITE, mode="P"),
    "colour-palette-with-white.bmp": picture(WHITE, [*VOC[:-3], 255, 255, 255]),
    "white.gif": picture(WHITE),
    "white.jpg": picture(WHITE, quality=60),
    "jpeg-named.png": lambda path: Image.fromarray(WHITE).save(path, "JPEG"),
    "dim.jpg": picture(WHITE // 3, quality=90),
    "lossy.webp": picture(WHITE, quality=60),
    "jpeg.tif": picture(WHITE, compression="jpeg"),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_file_gives_the_same_mask(name, tmp_path):
    SAVED[name](tmp_path / name)
    mask = read_mask(tmp_path / name)
    assert mask.dtype == bool and np.array_equal(mask, OBJECT) and not mask.mask.any()


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("value", [0, 255])
def test_a_blank_mask_is_all_ground_or_all_object(value, suffix, tmp_path):
    Image.new("L", (9, 7), value).save(tmp_path / f"a.{suffix}")
    assert read_mask(tmp_path / f"a.{suffix}").sum() == (63 if value else 0)


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp"])
def test_void_counts_for_neither_side(suffix, tmp_path):
    picture(NUMBERS + np.uint8(255) * RIM, VOC)(path := tmp_path / f"a.{suffix}")
    mask = read_mask(path)
    assert np.array_equal(np.asarray(mask), OBJECT) and np.array_equal(mask.mask, RIM)
    assert (mask & (OBJECT | RIM)).sum() == (mask | (OBJECT | RIM)).sum()
    assert np.array_equal(read_mask(path, void=[]), OBJECT | RIM)
    assert np.array_equal(read_mask(path, labels=255).filled(), RIM)
    assert np.array_equal(read_mask(path, void=3).mask, NUMBERS == 3)


def test_labels_and_channels_pick_the_object(tmp_path):
    path = tmp_path / "a.png"
    for mode in ("L", "RGB"):
        picture(NUMBERS, mode=mode)(path)
        for labels, values in [
            (2, [2]),
            (0, [0]),
            (np.array([1, 5]), [1, 5]),
            ("3-4,9", [3, 4, 9]),
        ]:
            assert np.array_equal(read_mask(path, labels), np.isin(NUMBERS, values))
    picture(np.dstack([WHITE, np.uint8(255) * (NUMBERS > 6), WHITE * 0]))(path)
    assert np.array_equal(read_mask(path, channel="green"), NUMBERS > 6)
    assert np.array_equal(read_mask(path, "#FF0000"), OBJECT & (NUMBERS <= 6))
    picture(~WHITE)(tmp_path / "a.jpg")
    assert np.array_equal(read_mask(tmp_path / "a.jpg", 0), OBJECT)


@pytest.mark.parametrize(
    "name, options, cause",
    [
        ("a.png", {"labels": 255}, "a.png: it is in colour"),
        ("a.jpg", {"labels": 2}, "a.jpg: its lossy compression keeps no labels"),
        ("a.png", {"labels": "nucleus"}, "labels: .*not a whole number"),
        ("a.png", {"channel": 0}, "channel: .*a number from 1"),
    ],
)
def test_a_choice_that_the_file_cannot_meet_is_refused(name, options, cause, tmp_path):
    picture(paint([255, 0, 0], [0, 0, 0]))(tmp_path / name)
    with pytest.raises(UserError, match=cause):
        read_mask(tmp_path / name, **options)
