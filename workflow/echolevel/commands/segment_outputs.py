"""The files that the segment command writes. Each is marked, so that no other is ever replaced."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from PIL.PngImagePlugin import PngInfo

from echolevel.commands.segment_paths import foreign_output
from echolevel.data.folders import SIGNATURE
from echolevel.data.masks import Mask
from echolevel.data.reader import Grey, resized_mask
from echolevel.files import atomic
from echolevel.segmentation.resampling import shrunk
from echolevel.segmentation.threshold import sample, without_extremes

ANIMATION_SIDE, ANIMATION_FRAMES = 480, 100
TINT = np.array([230, 159, 0], np.uint8)
COLUMNS = {
    "images.csv": ["image", "plane", "objects", "area", "share", "step", "settled"],
    "objects.csv": ["image", "plane", "object", "area", "x", "y"],
}


def overlay(image: Grey, mask: Mask) -> Image.Image:
    """The object tinted and outlined, as a palette picture: 127 greys, 127 tints, one line."""
    inside = resized_mask(mask, image.shape)
    usual = without_extremes(sample(image))  # a hot pixel would leave the rest black
    shown = (image - usual.min()) / (np.ptp(usual) or 1)
    indices = (shown.clip(0, 1) * 126).astype(np.uint8) + np.uint8(127) * inside
    blurred = Image.fromarray(inside * np.uint8(255)).filter(ImageFilter.BoxBlur(1))
    indices[inside & (np.asarray(blurred) < 255)] = 254
    greys = np.linspace(0, 255, 127)[:, None].repeat(3, 1)
    result = Image.fromarray(indices)
    result.putpalette(np.vstack([greys, 0.7 * greys + 0.3 * TINT, TINT]).astype(np.uint8).tobytes())
    return result


def save_pictures(path: Path, pictures: list[Image.Image]) -> None:
    """One PNG, or a TIFF with a page for each."""
    if path.suffix == ".tif":
        save_tiff(path, (np.asarray(p.convert("RGB") if p.mode == "P" else p) for p in pictures))
        return
    text = PngInfo()
    text.add_text("comment", SIGNATURE)
    with atomic(path) as draft:
        pictures[0].save(draft, pnginfo=text, compress_level=2)


def save_tiff(path: Path, planes: Iterable[NDArray[Any]]) -> None:
    with atomic(path) as draft, tifffile.TiffWriter(draft) as file:
        for plane in planes:
            file.write(plane, compression="zlib", software=SIGNATURE, metadata=None)


class Animation:
    """Collects an evolution's masks, and thins them out whenever they grow too many."""

    def __init__(self, image: Grey) -> None:
        self.image = shrunk(image, ANIMATION_SIDE)
        self.masks: dict[int, Mask] = {}  # by step
        self.step, self.every = 0, 1

    def add(self, mask: Mask) -> None:
        if self.step % self.every == 0:
            self.masks[self.step] = resized_mask(mask, self.image.shape)
        if len(self.masks) > ANIMATION_FRAMES + 1:
            self.every *= 2
            self.masks = dict(list(self.masks.items())[::2])
        self.step += 1

    def save(self, path: Path, last: Mask, last_step: int) -> None:
        earlier = [mask for step, mask in self.masks.items() if step < last_step]
        first, *rest = (overlay(self.image, mask) for mask in [*earlier, last])
        pauses = [60] * len(rest) + [1500]
        with atomic(path) as draft:
            first.save(
                draft,
                comment=SIGNATURE,
                append_images=rest,
                duration=pauses,
                loop=0,
                optimize=False,
            )


def check_tables(out: Path) -> None:
    """A table is known for one of segment's by its first line."""
    for name, columns in COLUMNS.items():
        if (path := out / name).exists():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if file.readline().strip() != ",".join(columns):
                    raise foreign_output(path)


def save_table(path: Path, rows: Iterable[list[Any]]) -> None:
    with (
        atomic(path) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS[path.name])
        for name, *rest in rows:  # a spreadsheet would run a name such as =1+1.png as a formula
            writer.writerow([name if name[0].isalnum() or name[0] == "/" else f"./{name}", *rest])
