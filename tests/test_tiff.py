"""One picture in every kind of TIFF."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from small import photographs

from echolevel import read_image
from echolevel.data.decode import decode
from echolevel.data.reader import read_pixels
from echolevel.errors import UserError

GREY, OTHER = photographs(2, 48, 64)
RGB = np.dstack([GREY] * 3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def reads_as(path, expected=GREY, channel=None, atol=1e-4):
    np.testing.assert_allclose(read_image(path, channel), expected / 255, atol=atol)


@pytest.mark.parametrize("compression", [None, "lzw", "zstd", "deflate", "packbits"])
@pytest.mark.parametrize("kind", ["u1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_every_sample_type_codec_and_byte_order(kind, compression, path):
    for order in "<>":
        for predictor in {False, compression in ("lzw", "zstd", "deflate")}:
            options = dict(byteorder=order, compression=compression, predictor=predictor)
            tifffile.imwrite(path, GREY.astype(kind), **options)
            reads_as(path)
            tifffile.imwrite(path, (~GREY).astype(kind), photometric="miniswhite", **options)
            reads_as(path)
            planes = np.stack([GREY] * 3).astype(kind)
            tifffile.imwrite(path, planes, photometric="rgb", tile=(16, 16), **options)
            reads_as(path)


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_packed_depths(bits, path):
    tifffile.imwrite(path, GREY * np.uint16(4), bitspersample=bits)
    reads_as(path)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "CMYK", "YCbCr", "P"])
def test_libtiff_as_the_writer(mode, path):
    Image.fromarray(GREY).convert(mode).save(path, compression="tiff_lzw")
    reads_as(path)


def test_jpeg_and_fax(path):
    tifffile.imwrite(path, RGB, compression="jpeg", compressionargs={"level": 100})
    reads_as(path, atol=0.02)
    for compression in ("group3", "group4", None):
        Image.fromarray(GREY > 128).save(path, compression=compression)
        reads_as(path, 255 * (GREY > 128))


@pytest.mark.parametrize("mode", ["YCbCr", "LAB", "CMYK"])
def test_other_colour_spaces_give_their_red_channel(mode, path):
    Image.fromarray(np.dstack([GREY, GREY // 2 + 60, GREY // 4 + 90])).convert(mode).save(path)
    assert np.abs(read_image(path, "red") - GREY / 255).mean() < 0.02
    assert np.abs(read_pixels(path, "blue") - (GREY // 4 + 90.0)).mean() < 2


@pytest.mark.parametrize("kind, white", [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_only_a_band_that_is_tagged_as_alpha_is_alpha(kind, white, path):
    def write(bands, photometric, *extras):
        pixels = (np.dstack(bands) * (white / 255)).astype(kind)
        tifffile.imwrite(path, pixels, photometric=photometric, extrasamples=extras)

    write([RGB, OTHER], "rgb", "unspecified")
    reads_as(path)
    reads_as(path, OTHER, channel=4)
    write([GREY, OTHER], "minisblack", "unspecified")
    reads_as(path)
    write([RGB * 0, OTHER, ~GREY], "rgb", "unspecified", "unassalpha")  # black ink
    reads_as(path)
    write([GREY // 2, GREY * 0 + 128], "minisblack", "assocalpha")
    reads_as(path, 255 * (GREY // 2 / 127))


@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize("layout", ["after", "before", "subifds"])
def test_overviews_are_passed_over(layout, kind, path):
    full, small = GREY.astype(kind), GREY[::2, ::2].astype(kind)
    with tifffile.TiffWriter(path) as file:
        if layout == "before":
            file.write(small, subfiletype=1, metadata=None)
        file.write(full, subifds=1 if layout == "subifds" else None, metadata=None)
        if layout != "before":
            file.write(small, subfiletype=1, metadata=None)
    reads_as(path)


@pytest.mark.parametrize("axis", ["Z", "C"])
def test_one_file_of_an_ome_series_is_one_plane(axis, tmp_path):
    sizes = " ".join(f'Size{name}="{2 if name == axis else 1}"' for name in "ZCT")
    planes = "".join(
        f'<TiffData First{axis}="{i}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{i}.ome.tif">urn:uuid:{i}</UUID></TiffData>'
        for i in range(2)
    )
    for index, plane in enumerate([GREY, OTHER]):
        description = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{index}"><Image ID="Image:0"><Pixels ID="Pixels:0" Type="uint8" '
            f'DimensionOrder="XYZCT" SizeX="64" SizeY="48" {sizes}>{planes}</Pixels></Image></OME>'
        )
        tifffile.imwrite(
            tmp_path / f"{index}.ome.tif", plane, description=description, metadata=None
        )
    assert tifffile.imread(tmp_path / "0.ome.tif").shape == (2, 48, 64)
    reads_as(tmp_path / "0.ome.tif")
    reads_as(tmp_path / "1.ome.tif", OTHER)


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_a_microscopes_channels_and_planes(flavour, path):
    tifffile.imwrite(path, np.stack([GREY, OTHER]), metadata={"axes": "CYX"}, **{flavour: True})
    reads_as(path, OTHER, channel=2)
    with pytest.raises(UserError, match="2 channels that are not colours"):
        read_image(path)
    stack = np.stack([[GREY + z, OTHER + z] for z in range(3)])
    tifffile.imwrite(path, stack, metadata={"axes": "ZCYX"}, **{flavour: True})
    assert np.array_equal([p.values for p in decode(path, stack=True)], np.moveaxis(stack, 1, -1))
    with pytest.raises(UserError, match="stack of 3 frames"):
        read_image(path, 1)


def test_axes_of_length_one_are_no_stack(path):
    for shape in [(1, 48, 64), (48, 64, 1), (1, 1, 48, 64)]:
        tifffile.imwrite(path, GREY.reshape(shape))
        reads_as(path)


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize("kept", [6, 100, 1500])
def test_a_cut_file_is_refused(kept, compression, path):
    tifffile.imwrite(path, GREY, compression=compression)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match="a.tif: it cannot be read"):
        read_image(path)
