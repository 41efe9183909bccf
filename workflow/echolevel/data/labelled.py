"""Images at their own size and in colour, each with people's mask of it."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolevel.config.datasets import MaskKeys
from echolevel.config.fitting import LabelledSettings
from echolevel.data.masks import Mask, read_with_keys
from echolevel.data.pairing import FURTHER
from echolevel.data.reader import read_pixels, resized_mask
from echolevel.data.sources import NUCLEI_IMAGE, WSD_IMAGE, unchanged, wsd_name
from echolevel.task import Task, UserFile

WSD_MASK = re.compile(r"(?:^|/)([^/]+)/human_seg/[^/.][^/]*\.png$", re.IGNORECASE)
WSD_COLOUR = re.compile(r"(?:^|/)([^/]+)/src_color/\1\.png$", re.IGNORECASE)
NUCLEI_MASK = re.compile(r"(?:^|/)([^/]+)/masks/[^/.][^/]*\.png$")


class Example(NamedTuple):
    name: str
    pixels: NDArray[Any]  # (height, width) or (height, width, 3), on the file's own scale
    mask: Mask  # with the image's proportions, but perhaps another size
    void: Mask  # as ``mask``: the pixels that count for neither side


#: By name, a function that reads the example. Nothing is decoded before it is called.
Readers = dict[str, Callable[[], Example]]


def painted(pixels: NDArray[Any]) -> Mask:
    """WSD's objects are painted red or blue over the grey image, not always in a pure colour."""
    if pixels.ndim == 2:
        return np.zeros(pixels.shape, bool)
    red, green, blue = np.moveaxis(pixels.astype(np.int16), -1, 0)
    return np.maximum(red, blue) - green > 100


def joined(masks: Iterable[np.ma.MaskedArray], union: bool) -> tuple[Mask, Mask]:
    """The object and the void of an image's masks, at the size of the first."""
    for count, mask in enumerate(masks, 1):
        if count == 1:
            inside, void = np.zeros((2, *mask.shape), np.int16)
        inside += resized_mask(mask.filled(False), inside.shape)
        void += resized_mask(np.ma.getmaskarray(mask), inside.shape)
    if union:
        return inside > 0, (void > 0) & (inside == 0)
    undecided = 2 * void >= count
    return (2 * inside >= count - void) & ~undecided, undecided


def from_files(
    images: Mapping[str, UserFile],
    masks: Mapping[str, UserFile],
    keys: MaskKeys,
    channel: int | str | None = None,
) -> Readers:
    drawn = defaultdict(list)
    for name, file in masks.items():
        drawn[name.partition(FURTHER)[0]].append(file)

    def read(name: str) -> Example:
        each = (read_with_keys(unchanged(file), keys) for file in drawn[name])
        pixels = read_pixels(unchanged(images[name]), channel)
        return Example(name, pixels, *joined(each, keys.several_masks == "union"))

    return {name: partial(read, name) for name in drawn}


def from_archive(path: Path, source: str) -> Readers:
    """WSD has a mask for each person, and the nuclei one for each nucleus."""
    archive, is_wsd = zipfile.ZipFile(path), source == "wsd"

    def members(pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        for member in sorted(archive.namelist()):
            if match := pattern.search(member):
                yield (wsd_name(path, match[1]) if is_wsd else match[1]), member

    def pixels(member: str) -> NDArray[Any]:
        return read_pixels(io.BytesIO(archive.read(member)))

    def mask(member: str) -> np.ma.MaskedArray:
        if is_wsd:
            return np.ma.MaskedArray(painted(pixels(member)))
        return read_with_keys(io.BytesIO(archive.read(member)), MaskKeys())

    def read(name: str) -> Example:
        return Example(name, pixels(images[name]), *joined(map(mask, drawn[name]), not is_wsd))

    images = dict([*members(WSD_IMAGE), *members(WSD_COLOUR)] if is_wsd else members(NUCLEI_IMAGE))
    drawn = defaultdict(list)
    for name, member in members(WSD_MASK if is_wsd else NUCLEI_MASK):
        drawn[name].append(member)
    return {name: partial(read, name) for name in drawn}


def of_job(task: Task, settings: LabelledSettings) -> Readers:
    readers = from_files(task.site.files, task.site.masks, settings.mask_keys)
    for path in task.inputs_under("archive").values():
        readers |= from_archive(path, settings.source)
    return readers


def read_each(readers: Readers, names: Sequence[str]) -> Iterator[Example]:
    """Those of ``names`` that have a mask."""
    return (readers[name]() for name in names if name in readers)
