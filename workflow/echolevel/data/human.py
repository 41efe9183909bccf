"""The human stage: people's masks at the study's size, beside the solver's last mask."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.config.datasets import MaskSettings
from echolevel.data.folders import stem
from echolevel.data.reader import grey, read_pixels, resize
from echolevel.data.sources import unchanged, wsd_name
from echolevel.data.store import Store
from echolevel.files import atomic
from echolevel.task import Task

WSD_MASK = re.compile(r"(?:^|/)([^/]+)/human_seg/[^/.][^/]*\.png$", re.IGNORECASE)


def painted(pixels: NDArray[Any]) -> NDArray[np.bool_]:
    """WSD's objects are painted red or blue over the grey image, not always in a pure colour."""
    if pixels.ndim == 2:
        return np.zeros(pixels.shape, bool)
    red, green, blue = np.moveaxis(pixels.astype(np.int16), -1, 0)
    return np.maximum(red, blue) - green > 100


def labelled(pixels: NDArray[Any]) -> NDArray[np.bool_]:
    """A user's mask: whatever differs from the lowest value, unless the values are only blurred.

    Object numbers 1, 2, 3 all count as foreground, whereas JPEG's ripples around 0 and 255 do not.
    """
    values = grey(pixels).astype(np.float32)
    low, span = values.min(), np.ptp(values)
    near_ends = (np.abs(values - low - span / 2) > span * 0.3).mean() > 0.9
    ripples = near_ends and len(np.unique(values)) > 8
    return values > low + (span / 2 if ripples else 0)


def _masks(task: Task) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    for name, file in task.site.files.items():
        yield stem(name), labelled(read_pixels(unchanged(file)))
    for path in task.inputs_under("archive").values():
        with zipfile.ZipFile(path) as archive:
            for member in sorted(archive.namelist()):
                if match := WSD_MASK.search(member):
                    pixels = read_pixels(io.BytesIO(archive.read(member)))
                    yield wsd_name(path, match[1]), painted(pixels)


def run(task: Task, settings: MaskSettings) -> None:
    images, sequences = Store(task.inputs["images"]), Store(task.inputs["sequences"])
    size = images.attributes["size"]
    votes = defaultdict(list)
    for key, mask in _masks(task):
        votes[key].append(resize(mask.astype(np.float32), size, size))
    test_rows, human, solver = [], [], []
    for split, names in images.attributes["ids"].items():
        last = sequences.read(split, variants=1)[:, 0, -1]
        for row, name in enumerate(names):
            if drawn := votes.get(stem(name) if task.site.files else name):
                test_rows.append(row if split == "test" else -1)
                human.append(np.mean(drawn, axis=0) >= 0.5)
                solver.append(np.unpackbits(last[row], axis=-1, count=size))
    with atomic(task.outputs["masks"]) as draft:
        np.savez_compressed(
            draft,
            test_row=np.array(test_rows, int),
            human=np.array(human, bool).reshape(-1, size, size),
            solver=np.array(solver, bool).reshape(-1, size, size),
        )
