"""A split held bit-packed on the device, and unpacked a batch at a time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from echolevel.config.training import Target
from echolevel.data.store import Chunk, Store
from echolevel.errors import UserError
from echolevel.models.base import Batch

PART = 256  # images of a stream held at a time: a whole batch, even on a GPU


@dataclass
class Sequences:
    images: Tensor  # (n, variants, size, size) bytes
    frames: Tensor  # (frames, size, size / 8) bytes. A run of equal masks is held once.
    frame_index: Tensor  # (n, variants, steps + 1), each step's row of ``frames``
    mean: float
    std: float
    #: Whether only each sequence's last mask is predicted, and not every one after the first.
    last_only: bool = False

    def __post_init__(self) -> None:
        bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
        self.bits = torch.from_numpy(bits).to(self.images.device)

    @classmethod
    def of(
        cls,
        images: NDArray[np.uint8],
        steps: int,
        chunks: Iterable[Chunk],
        device: torch.device,
        mean: float,
        std: float,
    ) -> "Sequences":
        """From (n, variants, size, size) images, and their packed sequences in any pieces."""
        frame_index = np.empty((*images.shape[:2], steps + 1), np.int64)
        size, held = images.shape[2], 0
        # There is room for every frame, but only what is written takes up memory.
        frames = np.empty((frame_index.size, size, math.ceil(size / 8)), np.uint8)
        for rows, variant, packed in chunks:
            new = np.ones(packed.shape[:2], bool)
            new[:, 1:] = (packed[:, 1:] != packed[:, :-1]).any((2, 3))
            frame_index[rows, variant] = held - 1 + new.cumsum().reshape(new.shape)
            frames[held : (held := held + int(new.sum()))] = packed[new]
        move = partial(torch.as_tensor, device=device)
        return cls(move(images), move(frames[:held]), move(frame_index), mean, std)

    @classmethod
    def load(
        cls,
        stores: dict[str, Path],
        split: str,
        device: torch.device,
        variants: int | None = None,
        start: int = 0,
        stop: int | None = None,
    ) -> "Sequences":
        """Rows ``start`` to ``stop`` of a split, from the stores ``images`` and ``sequences``."""
        images, sequences = Store(stores["images"]), Store(stores["sequences"])
        pixels, known = images.read(split, start, stop, variants), images.attributes
        chunks = sequences.chunks(split, start, start + len(pixels), pixels.shape[1])
        steps = sequences.shape(split)[2] - 1
        return cls.of(pixels, steps, chunks, device, known["mean"], known["std"])

    def __len__(self) -> int:
        return len(self.images)

    @property
    def size(self) -> int:
        return self.images.shape[-1]

    @property
    def steps(self) -> int:
        return self.frame_index.shape[2] - 1

    @property
    def variants(self) -> int:
        return self.images.shape[1]

    def for_target(self, target: Target) -> "Sequences":
        """Only the target frame and its input frames, if the settings name one."""
        if (last := target.target_frame) is None:
            return self
        if last > self.steps:
            raise UserError(f"training.target_frame is {last}, but solver.steps is {self.steps}")
        kept = self.frame_index[..., last - target.input_frames : last + 1]
        return replace(self, frame_index=kept, last_only=True)

    def with_swapped_images(self) -> "Sequences":
        """Each sequence with the image of the one before it."""
        return replace(self, images=self.images.roll(1, 0))

    def pixel_statistics(self) -> tuple[Tensor, Tensor]:
        """Each pixel's mean and standard deviation over the unaugmented images of ``batch``."""
        std, mean = torch.std_mean(self._z_scored(self.images[:, 0]), 0, correction=0)
        return mean, torch.where(std > 1e-6, std, 1)

    def _z_scored(self, pixels: Tensor) -> Tensor:
        return (pixels / 255 - self.mean) / self.std  # Eq 50

    def head(self, count: int | None, variants: int | None = None) -> "Sequences":
        part = (slice(count), slice(variants))
        return replace(self, images=self.images[part], frame_index=self.frame_index[part])

    def batch(
        self,
        rows: Tensor | slice,
        variants: Tensor | int = 0,
        dtype: torch.dtype = torch.float32,
        steps: Tensor | None = None,
    ) -> Batch:
        """``steps`` is (batch, time), and chooses the masks of each sequence. Default: all."""
        image, index = self._z_scored(self.images[rows, variants]), self.frame_index[rows, variants]
        packed = self.frames[index if steps is None else index.gather(1, steps)]
        masks = torch.nn.functional.embedding(packed.int(), self.bits.to(dtype))
        return Batch(image, masks.flatten(-2)[..., : self.size])

    def in_order(self, batch: int, dtype: torch.dtype = torch.float32) -> Iterator[Batch]:
        for first in range(0, len(self), batch):
            yield self.batch(slice(first, first + batch), dtype=dtype)


class Stream:
    """A split that is read a part at a time, for a pass whose memory does not grow with it.

    It holds the first ``count`` images, or all, without augmentation.
    """

    def __init__(
        self, stores: dict[str, Path], split: str, device: torch.device, count: int | None = None
    ) -> None:
        self.count = count or Store(stores["images"]).shape(split)[0]
        self.load = partial(Sequences.load, stores, split, device, 1)

    def __iter__(self) -> Iterator[Sequences]:
        # Parts of equal size, so that the last is never a lone image with no other to swap with.
        for rows in np.array_split(np.arange(self.count), math.ceil(self.count / PART)):
            yield self.load(start=int(rows[0]), stop=int(rows[-1]) + 1)
