"""The solve stage: each stored image's Chan-Vese evolution, eight pixels to a byte."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echolevel.config.data import SolveSettings
from echolevel.data import store
from echolevel.files import atomic, write_json
from echolevel.progress import Progress
from echolevel.solver.evolution import Solver
from echolevel.task import Task


def _solve(solver: Solver, variants: NDArray[np.uint8], packed: NDArray[np.uint8]) -> None:
    masks = np.empty((len(variants), solver.steps + 1, *variants.shape[1:]), bool)
    solver.fill(variants, masks)
    # Packing the flat array is several times faster, and the same when rows are whole bytes.
    whole = masks.shape[-1] % 8 == 0
    packed[:] = np.packbits(masks, axis=None if whole else -1).reshape(packed.shape)


def run(task: Task, settings: SolveSettings) -> None:
    images = store.Store(task.inputs["images"])
    size, ids = images.attributes["size"], images.attributes["ids"]
    solver = Solver((size, size), **settings.solver.model_dump())
    frames = (solver.steps + 1, size, (size + 7) // 8)
    progress, done = Progress("images", sum(map(len, ids.values()))), 0
    with atomic(task.outputs["sequences"]) as draft, ThreadPoolExecutor(task.threads) as pool:
        group = store.create(draft, {"size": size, "solver": settings.solver.model_dump()})
        for name in ids:
            array: Any = store.add_array(group, name, images.shape(name)[:2] + frames)
            for rows in store.shard_rows(array):
                block = images.read(name, rows.start, rows.stop)
                packed = np.empty(block.shape[:2] + frames, np.uint8)
                list(pool.map(partial(_solve, solver), block, packed))
                array[rows] = packed
                progress.update(done := done + len(block))

    sample = images.read("test", 0, 16)[:, 0]
    started = time.perf_counter()
    _solve(solver, sample, np.empty((len(sample), *frames), np.uint8))
    seconds = (time.perf_counter() - started) / len(sample)
    write_json(task.outputs["timing"], {"seconds_per_image": seconds, "threads": 1})
