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
from echolevel.data.masks import read_with_keys
from echolevel.data.pairing import FURTHER
from echolevel.data.reader import read_pixels, resize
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


def _masks(task: Task, settings: MaskSettings) -> Iterator[tuple[str, np.ma.MaskedArray]]:
    """Each mask, with the name of its image."""
    for name, file in task.site.files.items():
        yield name.partition(FURTHER)[0], read_with_keys(unchanged(file), settings)
    for path in task.inputs_under("archive").values():
        with zipfile.ZipFile(path) as archive:
            for member in sorted(archive.namelist()):
                if match := WSD_MASK.search(member):
                    pixels = read_pixels(io.BytesIO(archive.read(member)))
                    yield wsd_name(path, match[1]), np.ma.MaskedArray(painted(pixels))


def _joined(drawn: NDArray[np.float32], union: bool) -> tuple[NDArray[np.bool_], ...]:
    """The object and the void, from each mask's shares of them: (masks, 2, size, size)."""
    inside, void = drawn.sum(0) if union else drawn.mean(0)
    return (inside >= (1 - void) / 2) & (void < 0.5), void >= 0.5


def run(task: Task, settings: MaskSettings) -> None:
    images, sequences = Store(task.inputs["images"]), Store(task.inputs["sequences"])
    size = images.attributes["size"]
    drawn = defaultdict(list)
    for name, mask in _masks(task, settings):
        parts = mask.filled(False), np.ma.getmaskarray(mask)
        drawn[name].append([resize(part.astype(np.float32), size, size) for part in parts])
    test_rows, joined, solver = [], [], []
    for split, names in images.attributes["ids"].items():
        last = sequences.read(split, variants=1)[:, 0, -1]
        for row, name in enumerate(names):
            if name in drawn:
                test_rows.append(row if split == "test" else -1)
                joined.append(_joined(np.array(drawn[name]), settings.several_masks == "union"))
                solver.append(np.unpackbits(last[row], axis=-1, count=size))
    human, void = np.array(joined, bool).reshape(-1, 2, size, size).swapaxes(0, 1)
    with atomic(task.outputs["masks"]) as draft:
        np.savez_compressed(
            draft,
            test_row=np.array(test_rows, int),
            human=human,
            void=void,
            solver=np.array(solver, bool).reshape(-1, size, size),
        )
