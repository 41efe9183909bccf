"""Reading each kind of dataset as a stream of named grey pictures."""

import hashlib
import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolevel.config.data import SourceSettings
from echolevel.data.folders import group_of
from echolevel.data.reader import Grey, grey, read_image, read_pixels, stretch
from echolevel.errors import UserError
from echolevel.task import Task, UserFile

PHOTOGRAPHS = """
    astronaut.png brick.png camera.png cell.png chelsea.png clock_motion.png coffee.png
    coins.png grass.png gravel.png hubble_deep_field.jpg ihc.png microaneurysms.png moon.png
    motorcycle_left.png page.png retina.jpg rocket.jpg text.png
""".split()
WSD_IMAGE = re.compile(r"(?:^|/)([^/]+)/src_bw/\1\.png$", re.IGNORECASE)
BSD_IMAGE = re.compile(r"BSDS500/data/images/(\w+/\d+)\.jpg$")
NUCLEI_IMAGE = re.compile(r"(?:^|/)([^/]+)/images/\1\.png$")
CIFAR_FILE = re.compile(r"(?:^|/)(data_batch_\d|test_batch|train|test)\.bin$")


class Picture(NamedTuple):
    name: str
    pixels: Grey
    group: str  # pictures of one group stay on one side of the split
    #: The file's own values, grey or colour, which ``pixels`` may have been stretched from.
    decoded: NDArray[Any]
    label: int = 0  # samples are balanced over labels


def _picture(name: str, file: Any, group: str) -> Picture:
    decoded = read_pixels(file)
    return Picture(name, stretch(grey(decoded)), group, decoded)


def samples(count: int, seed: int) -> Iterator[Picture]:
    """Seeded square crops of the photographs that ship inside scikit-image."""
    folder = Path(find_spec("skimage").origin).parent / "data"  # type: ignore[union-attr, arg-type]
    for index, name in enumerate(PHOTOGRAPHS[:count]):
        photograph, random = read_image(folder / name), np.random.default_rng([seed, index])
        for crop in range(len(range(index, count, len(PHOTOGRAPHS)))):
            side = int(min(photograph.shape) * random.uniform(0.35, 0.9))
            top, left = (random.integers(extent - side + 1) for extent in photograph.shape)
            pixels = photograph[top : top + side, left : left + side]
            yield Picture(f"{name}#{crop}", pixels, name, np.rint(pixels * 255).astype(np.uint8))


def wsd_name(archive: Path, folder: str) -> str:
    return f"{archive.stem.rsplit('_', 1)[-1]}/{folder}"


def zipped(path: Path, source: str) -> Iterator[Picture]:
    """WSD or the nuclei, which both have a folder for each image."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if match := (WSD_IMAGE if source == "wsd" else NUCLEI_IMAGE).search(member):
                name = wsd_name(path, match[1]) if source == "wsd" else match[1]
                yield _picture(name, io.BytesIO(archive.read(member)), name)


def _members(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if (match := pattern.search(member.name)) and (file := archive.extractfile(member)):
                yield match[1], file.read()


def bsd(path: Path) -> Iterator[Picture]:
    for name, content in _members(path, BSD_IMAGE):
        yield _picture(name, io.BytesIO(content), name)


def cifar(path: Path, label_bytes: int) -> Iterator[Picture]:
    """Records of the binary version: the labels, the finest last, then three 32x32 planes."""
    for file, content in _members(path, CIFAR_FILE):
        if len(content) % (label_bytes + 3072):
            raise UserError(f"{file}.bin in {path} does not hold whole CIFAR records")
        records = np.frombuffer(content, np.uint8).reshape(-1, label_bytes + 3072)
        for index, record in enumerate(records):
            colour = record[label_bytes:].reshape(3, 32, 32).transpose(1, 2, 0)
            name = f"{file}/{index:05}"
            yield Picture(name, grey(colour), name, colour, int(record[label_bytes - 1]))


def unchanged(planned: UserFile) -> Path:
    """The user's file, provided that it is still the one that the run was planned for."""
    file = Path(planned.path)
    if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != planned.sha256:
        raise UserError(f"{file} changed after the run was planned; run again")
    return file


def folder(files: dict[str, UserFile], group_by: str | None) -> Iterator[Picture]:
    for name, file in files.items():
        yield _picture(name, unchanged(file), group_of(name, group_by))


def pictures(task: Task, settings: SourceSettings) -> Iterator[Picture]:
    """All of a dataset, from the job's archives or the user's files."""
    source = settings.source
    if source == "samples":
        yield from samples(settings.images or 0, settings.seed)
    elif source == "folder":
        yield from folder(task.site.files, settings.group_by)
    for path in task.inputs_under("archive").values():
        if source in ("wsd", "nuclei"):
            found = zipped(path, source)
        elif source == "bsd":
            found = bsd(path)
        else:
            found = cifar(path, label_bytes=1 if source == "cifar10" else 2)
        if (first := next(found, None)) is None:
            raise UserError(f"{path} holds no {source} images in the official layout")
        yield first
        yield from found
