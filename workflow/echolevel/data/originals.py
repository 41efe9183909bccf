"""Images at their own size and on their own grey scale, kept beside the images store."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.data import sources
from echolevel.data.augment import to_bytes
from echolevel.data.reader import grey, read_pixels
from echolevel.errors import UserError
from echolevel.task import Task

NAME = "originals.npz"

#: An image's name and its grey bytes.
Original = tuple[str, NDArray[np.uint8]]


def _bytes(file: Any) -> NDArray[np.uint8]:
    """An 8-bit file keeps its levels. Any other has no fixed white, so it is stretched."""
    pixels = read_pixels(file)
    if pixels.dtype == np.uint8:
        return np.rint(grey(pixels)).astype(np.uint8)
    return to_bytes(grey(pixels))


def decode(task: Task, source: str, count: int, seed: int) -> Iterator[Original]:
    """A dataset's images, under the names that ``sources`` gives them."""
    if source == "samples":
        for crop in sources.samples(count, seed):
            yield crop.name, np.rint(crop.pixels * 255).astype(np.uint8)
    for name, file in task.site.files.items():
        yield name, _bytes(sources.unchanged(file))
    for path in task.inputs_under("archive").values():
        if source == "wsd":
            with zipfile.ZipFile(path) as archive:
                for match in filter(None, map(sources.WSD_IMAGE.search, archive.namelist())):
                    content = archive.read(match.string)
                    yield sources.wsd_name(path, match[1]), _bytes(io.BytesIO(content))
        elif source == "bsd":
            for name, content in sources._members(path, sources.BSD_IMAGE):
                yield name, _bytes(io.BytesIO(content))
        else:
            for picture in sources.cifar(path, label_bytes=1 if source == "cifar10" else 2):
                yield picture.name, np.rint(picture.pixels).astype(np.uint8)


def write(folder: Path, originals: Iterator[Original], ids: dict[str, list[str]]) -> None:
    """Keep those named in ``ids``, as ``<split>/<row>``. One is in memory at a time."""
    keys = {name: f"{split}/{row}" for split in ids for row, name in enumerate(ids[split])}
    with zipfile.ZipFile(folder / NAME, "w") as archive:
        for name, pixels in originals:
            if name in keys:
                with archive.open(keys[name] + ".npy", "w") as member:
                    np.save(member, pixels)


def read(archive: zipfile.ZipFile, split: str, row: int) -> NDArray[np.uint8]:
    return np.load(io.BytesIO(archive.read(f"{split}/{row}.npy")))


@contextmanager
def opened(folder: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(folder / NAME) as archive:
            yield archive
    except (FileNotFoundError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{folder / NAME} is missing or damaged; delete the store to rebuild it"
        ) from error
