"""Sharded Zarr stores with one array per split: (image, variant, ...) bytes."""

import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import Crc32cCodec, ZstdCodec

from echolevel.errors import UserError
from echolevel.files import check_format

FORMAT = 1
NAME = "store.zarr"  # a subfolder, because Snakemake puts a timestamp file in the output folder
#: An images store has this array when its variants are made after the solver: each one's ``Move``.
MOVES = "moves"
CHUNK_BYTES = 2**21
SHARD_BYTES = 2**27

#: A piece of an array: its rows (0 is the first row asked for), its variant, and its bytes.
Chunk = tuple[slice, int, NDArray[np.uint8]]


def create(folder: Path, attributes: dict[str, Any]) -> zarr.Group:
    return zarr.create_group(folder / NAME, attributes={"format": FORMAT, **attributes})


def add_array(group: zarr.Group, name: str, shape: tuple[int, ...]) -> Any:
    count, variants, *item = shape
    chunk = max(1, min(count, CHUNK_BYTES // math.prod(item)))
    chunks = min(math.ceil(count / chunk), SHARD_BYTES // (chunk * variants * math.prod(item)))
    return group.create_array(
        name,
        shape=shape,
        dtype="uint8",
        chunks=(chunk, 1, *item),
        shards=(chunk * max(1, chunks), variants, *item),
        compressors=[ZstdCodec(level=1), Crc32cCodec()],
        # Blank chunks are written too, so that an absent one always means damage.
        config={"write_empty_chunks": True},
    )


def shard_rows(array: Any, count: int | None = None) -> Iterator[slice]:
    """The rows of each shard in turn, up to ``count``."""
    count = array.shape[0] if count is None else count
    for first in range(0, count, array.shards[0]):
        yield slice(first, min(first + array.shards[0], count))


class Store:
    """Reads a store. A missing or damaged shard is an error, never a blank."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME
        self.group = zarr.open_group(self.path, mode="r")
        self.attributes: dict[str, Any] = dict(self.group.attrs)
        check_format(self.attributes.get("format"), FORMAT, self.path)

    def shape(self, name: str) -> tuple[int, ...]:
        return self._array(name).shape

    def _array(self, name: str) -> Any:
        return self.group[name]

    def read(
        self, name: str, start: int = 0, stop: int | None = None, variants: int | None = None
    ) -> NDArray[np.uint8]:
        """Rows ``start`` to ``stop``, with their first ``variants`` variants."""
        count, held, *item = self.shape(name)
        start, stop, _ = slice(start, stop).indices(count)
        out = np.empty((stop - start, min(variants or held, held), *item), np.uint8)
        for rows, variant, chunk in self.chunks(name, start, stop, out.shape[1]):
            out[rows, variant] = chunk
        return out

    def chunks(self, name: str, start: int, stop: int, variants: int) -> Iterator[Chunk]:
        """Yield what ``read`` returns in pieces of a few megabytes, to keep memory small."""
        array = self._array(name)
        for index, rows in enumerate(shard_rows(array, stop)):
            if rows.stop <= start:
                continue
            shard = self.path.joinpath(name, "c", str(index), *["0"] * (array.ndim - 1))
            if not shard.is_file() or not shard.stat().st_size:
                raise UserError(f"the shard {shard} is missing; delete the store to rebuild it")
            firsts = range(max(rows.start, start), rows.stop, array.chunks[0])
            try:
                for first, variant in product(firsts, range(variants)):
                    last = min(first + array.chunks[0], rows.stop)
                    yield slice(first - start, last - start), variant, array[first:last, variant]
            except (ValueError, RuntimeError, OSError) as error:
                raise UserError(
                    f"the shard {shard} is damaged; delete the store to rebuild it"
                ) from error
