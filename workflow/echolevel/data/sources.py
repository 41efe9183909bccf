"""Reading each kind of dataset as a stream of named grey pictures."""

import hashlib
import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from echolevel.data.folders import group_of
from echolevel.data.reader import Grey, grey, read_image
from echolevel.errors import UserError
from echolevel.task import UserFile

PHOTOGRAPHS = """
    astronaut.png brick.png camera.png cell.png chelsea.png clock_motion.png coffee.png
    coins.png grass.png gravel.png hubble_deep_field.jpg ihc.png microaneurysms.png moon.png
    motorcycle_left.png page.png retina.jpg rocket.jpg text.png
""".split()
WSD_IMAGE = re.compile(r"(?:^|/)([^/]+)/src_bw/\1\.png$", re.IGNORECASE)
BSD_IMAGE = re.compile(r"BSDS500/data/images/(\w+/\d+)\.jpg$")
CIFAR_FILE = re.compile(r"(?:^|/)(data_batch_\d|test_batch|train|test)\.bin$")


class Picture(NamedTuple):
    name: str
    pixels: Grey
    group: str  # pictures of one group stay on one side of the split
    label: int = 0  # samples are balanced over labels


def samples(count: int, seed: int) -> Iterator[Picture]:
    """Seeded square crops of the photographs that ship inside scikit-image."""
    folder = Path(find_spec("skimage").origin).parent / "data"  # type: ignore[union-attr, arg-type]
    for index, name in enumerate(PHOTOGRAPHS[:count]):
        photograph, random = read_image(folder / name), np.random.default_rng([seed, index])
        for crop in range(len(range(index, count, len(PHOTOGRAPHS)))):
            side = int(min(photograph.shape) * random.uniform(0.35, 0.9))
            top, left = (random.integers(extent - side + 1) for extent in photograph.shape)
            yield Picture(f"{name}#{crop}", photograph[top : top + side, left : left + side], name)


def wsd_name(archive: Path, folder: str) -> str:
    return f"{archive.stem.rsplit('_', 1)[-1]}/{folder}"


def wsd(path: Path) -> Iterator[Picture]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if match := WSD_IMAGE.search(member):
                name = wsd_name(path, match[1])
                yield Picture(name, read_image(io.BytesIO(archive.read(member))), name)


def _members(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if (match := pattern.search(member.name)) and (file := archive.extractfile(member)):
                yield match[1], file.read()


def bsd(path: Path) -> Iterator[Picture]:
    for name, content in _members(path, BSD_IMAGE):
        yield Picture(name, read_image(io.BytesIO(content)), name)


def cifar(path: Path, label_bytes: int) -> Iterator[Picture]:
    """Records of the binary version: the labels, the finest last, then three 32x32 planes."""
    for file, content in _members(path, CIFAR_FILE):
        if len(content) % (label_bytes + 3072):
            raise UserError(f"{file}.bin in {path} does not hold whole CIFAR records")
        records = np.frombuffer(content, np.uint8).reshape(-1, label_bytes + 3072)
        for index, record in enumerate(records):
            colour = record[label_bytes:].reshape(3, 32, 32).transpose(1, 2, 0)
            name = f"{file}/{index:05}"
            yield Picture(name, grey(colour), name, int(record[label_bytes - 1]))


def unchanged(planned: UserFile) -> Path:
    """The user's file, provided that it is still the one that the run was planned for."""
    file = Path(planned.path)
    if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != planned.sha256:
        raise UserError(f"{file} changed after the run was planned; run again")
    return file


def folder(files: dict[str, UserFile], group_by: str | None) -> Iterator[Picture]:
    for name, file in files.items():
        yield Picture(name, read_image(unchanged(file)), group_of(name, group_by))
