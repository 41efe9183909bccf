"""The solve stage: each stored image's Chan-Vese evolution, eight pixels to a byte."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from echolevel.config.data import SolveSettings
from echolevel.data import originals, store
from echolevel.data.augment import Move, moved
from echolevel.data.reader import resized_mask
from echolevel.files import atomic, write_json
from echolevel.progress import Progress
from echolevel.solver.evolution import Solver
from echolevel.solver.kernel import Masks
from echolevel.task import Task

Bytes = NDArray[np.uint8]
TIMED_IMAGES = 16


def _packed(masks: Masks) -> Bytes:
    # Packing the flat array is several times faster, and the same when rows are whole bytes.
    whole = masks.shape[-1] % 8 == 0
    return np.packbits(masks, axis=None if whole else -1).reshape(*masks.shape[:-1], -1)


class Evolutions:
    """Solves the images of a store, from its own pixels or from the originals in ``archive``."""

    def __init__(
        self, images: store.Store, solver: Callable[..., Solver], archive: ZipFile | None
    ) -> None:
        self.images, self.solver, self.archive = images, solver, archive
        self.size = images.attributes["size"]
        self.square = solver((self.size, self.size))
        #: The store lists angles only if its variants are to be made after the solver.
        self.angles: Any = images.attributes.get("angles")

    def masks(self, split: str, row: int, variants: Bytes) -> Masks:
        """One image's (variant, step, size, size) masks. An original is a single variant."""
        if self.archive is not None:
            image = originals.read(self.archive, split, row)
            frames = self.solver(image.shape).frames(image)
            return np.array([[resized_mask(mask, self.square.shape) for mask in frames]])
        masks = np.empty((len(variants), self.square.steps + 1, self.size, self.size), bool)
        self.square.fill(variants, masks)
        return masks

    def packed(self, split: str, rows: slice, spread: Callable[..., Any] = map) -> Bytes:
        """The sequences of some rows, with ``spread`` as the ``map`` over images."""
        block = self.images.read(split, rows.start, rows.stop)
        later = self.angles is not None and block.shape[1] > 1
        moves = self.images.read(store.MOVES, rows.start, rows.stop) if later else None
        out = np.empty((*block.shape[:2], *self.shape), np.uint8)

        def solve(index: int) -> None:
            if moves is None:
                out[index] = _packed(self.masks(split, rows.start + index, block[index]))
                return
            (masks,) = self.masks(split, rows.start + index, block[index, :1])
            for variant, move in enumerate(moves[index].tolist()):
                out[index, variant] = _packed(moved(masks, Move(*move), self.angles))

        list(spread(solve, range(len(block))))
        return out

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of one packed sequence."""
        return self.square.steps + 1, self.size, (self.size + 7) // 8


def run(task: Task, settings: SolveSettings) -> None:
    images = store.Store(task.inputs["images"])
    size, ids = images.attributes["size"], images.attributes["ids"]
    solver = partial(Solver, **settings.solver.model_dump(exclude={"own_size"}))
    progress, done = Progress("images", sum(map(len, ids.values()))), 0
    opened = originals.opened(task.inputs["images"]) if settings.solver.own_size else nullcontext()
    with (
        opened as archive,
        atomic(task.outputs["sequences"]) as draft,
        ThreadPoolExecutor(task.threads) as pool,
    ):
        evolutions = Evolutions(images, solver, archive)
        described = settings.solver.model_dump(exclude_defaults=True)
        group = store.create(draft, {"size": size, "solver": described})
        for name in ids:
            array = store.add_array(group, name, images.shape(name)[:2] + evolutions.shape)
            for rows in store.shard_rows(array):
                array[rows] = evolutions.packed(name, rows, pool.map)
                progress.update(done := done + rows.stop - rows.start)

        sample = images.read("test", 0, TIMED_IMAGES)
        started = time.perf_counter()
        for row, variants in enumerate(sample):
            _packed(evolutions.masks("test", row, variants))
        seconds = (time.perf_counter() - started) / len(sample)
    write_json(task.outputs["timing"], {"seconds_per_image": seconds, "threads": 1})
