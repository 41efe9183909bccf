"""Images at their own size and on their own grey scale, kept beside the images store."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.data.augment import to_bytes
from echolevel.data.reader import grey
from echolevel.data.sources import Picture
from echolevel.errors import UserError

NAME = "originals.npz"


def _bytes(decoded: NDArray[Any]) -> NDArray[np.uint8]:
    """An 8-bit file keeps its levels. Any other has no fixed white, so it is stretched."""
    if decoded.dtype == np.uint8:
        return np.rint(grey(decoded)).astype(np.uint8)
    return to_bytes(grey(decoded))


def write(folder: Path, pictures: Iterator[Picture], ids: dict[str, list[str]]) -> None:
    """Keep those named in ``ids``, as ``<split>/<row>``. One is in memory at a time."""
    keys = {name: f"{split}/{row}" for split in ids for row, name in enumerate(ids[split])}
    with zipfile.ZipFile(folder / NAME, "w") as archive:
        for picture in pictures:
            if picture.name in keys:
                with archive.open(keys[picture.name] + ".npy", "w") as member:
                    np.save(member, _bytes(picture.decoded))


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
