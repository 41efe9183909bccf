"""One picture, however it was saved."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from small import photographs

from echolevel import read_image
from echolevel.data.folders import list_images
from echolevel.errors import UserError

GREY = photographs(1, 40, 56)[0]
RGB = np.stack([GREY] * 3, -1)
NARROW = GREY.astype(np.uint16) + 3000


def deep_png(path):
    path.write_bytes(imagecodecs.png_encode(np.dstack([NARROW] * 3)))


def shuffled_palette(path):
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    picture = Image.fromarray(np.argsort(order).astype(np.uint8)[GREY])
    picture.putpalette(np.repeat(order, 3).tobytes())
    picture.save(path)


def as_mode(mode, **options):
    return lambda path: Image.fromarray(GREY).convert(mode).save(path, **options)


SAVED = {
    "grey.png": as_mode("L"),
    "colour.BMP": as_mode("RGB"),
    "alpha.png": as_mode("RGBA"),
    "grey-alpha.png": as_mode("LA"),
    "lossless.webp": as_mode("RGB", lossless=True),
    "cmyk.tif": as_mode("CMYK"),
    "lzw.TIFF": as_mode("L", compression="tiff_lzw"),
    "palette.png": shuffled_palette,
    "16.png": lambda path: Image.fromarray(GREY * np.uint16(257)).save(path),
    "narrow.png": lambda path: Image.fromarray(NARROW).save(path),
    "narrow-colour.png": deep_png,
    "narrow-lzw.tif": lambda path: Image.fromarray(NARROW).save(path, compression="tiff_lzw"),
    "big-endian.tif": lambda path: tifffile.imwrite(path, NARROW, byteorder=">"),
    "narrow-colour.tif": lambda path: tifffile.imwrite(path, RGB + np.uint16(3000)),
    "float.tif": lambda path: tifffile.imwrite(path, GREY.astype(np.float32) * 1e-6 - 1e-4),
    "double.tif": lambda path: tifffile.imwrite(path, GREY * 1e-9 + 5),
    "white-is-zero.tif": lambda path: tifffile.imwrite(path, ~NARROW, photometric="miniswhite"),
    "tiff.png": lambda path: tifffile.imwrite(path, GREY * 1e-9 + 5),
    "png.tif": lambda path: Image.fromarray(GREY).save(path, "PNG"),
    "narrow-alpha.png": lambda path: path.write_bytes(
        imagecodecs.png_encode(np.dstack([NARROW, NARROW * 0 + 65535]))
    ),
    "palette.tif": shuffled_palette,
    "名前 é.jpg": lambda path: Image.fromarray(GREY).save(path, "PNG"),
}


@pytest.mark.parametrize("name", SAVED)
def test_lossless_files_give_the_same_picture(name, tmp_path):
    SAVED[name](tmp_path / name)
    image = read_image(tmp_path / name)
    assert image.dtype == np.float32
    np.testing.assert_allclose(image, GREY / 255, atol=1e-4)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg(mode, tmp_path):
    as_mode(mode, quality=100)(tmp_path / "a.JPG")
    np.testing.assert_allclose(read_image(tmp_path / "a.JPG"), GREY / 255, atol=0.02)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize(
    "orientation, stored",
    [(3, np.rot90(GREY, 2)), (6, np.rot90(GREY)), (8, np.rot90(GREY, -1)), (2, GREY[:, ::-1])],
)
def test_exif_rotation(orientation, stored, suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / f"a.{suffix}", exif=exif, lossless=True)
    np.testing.assert_allclose(read_image(tmp_path / f"a.{suffix}"), GREY / 255, atol=1e-4)


def test_one_bit_blank_and_transparent(tmp_path):
    Image.fromarray(GREY > 128).save(tmp_path / "bits.png")
    assert (read_image(tmp_path / "bits.png") == (GREY > 128)).all()
    Image.new("L", (5, 4), 77).save(tmp_path / "blank.png")
    assert (read_image(tmp_path / "blank.png") == np.zeros((4, 5))).all()
    Image.fromarray(np.dstack([RGB * 0, 255 - GREY])).save(tmp_path / "ink.png")
    np.testing.assert_allclose(read_image(tmp_path / "ink.png"), GREY / 255, atol=1e-4)


def test_a_channel_is_chosen_by_colour_or_number(tmp_path):
    Image.fromarray(np.dstack([GREY, ~GREY, GREY[::-1]])).save(tmp_path / "a.png")
    for channel, expected in [("red", GREY), (2, ~GREY), ("blue", GREY[::-1])]:
        np.testing.assert_allclose(read_image(tmp_path / "a.png", channel), expected / 255, 1e-6)
    for channel, cause in [(4, "no channel 4"), (0, "a number from 1"), ("pink", "not 'pink'")]:
        with pytest.raises(UserError, match=cause):
            read_image(tmp_path / "a.png", channel)


def cut(path):
    Image.fromarray(GREY).save(path)
    path.write_bytes(path.read_bytes()[:300])


@pytest.mark.parametrize(
    "name, write, cause",
    [
        ("text.png", lambda path: path.write_text("<html>"), "not a PNG"),
        ("empty.tif", lambda path: path.touch(), "not a PNG"),
        ("cut.png", cut, "cannot be read"),
        ("stack.tif", lambda path: tifffile.imwrite(path, np.stack([NARROW] * 5)), "5 frames"),
        ("nan.tif", lambda path: tifffile.imwrite(path, np.float32([[np.nan, 1]] * 2)), "NaN"),
        ("huge.png", lambda path: Image.new("1", (9000, 9000)).save(path), "64,000,000"),
        ("absent.png", lambda path: None, "No such file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, write, cause, tmp_path):
    write(tmp_path / name)
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        read_image(tmp_path / name)


def test_folders_nest_and_litter_is_ignored(tmp_path):
    names = ["a/b/ü 1.PNG", "c.tiff", ".DS_Store", "Thumbs.db", "a/._x.png", "__MACOSX/d.png"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert list(list_images(tmp_path)) == names[:2]
