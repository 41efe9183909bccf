"""A split held bit-packed on the device, and unpacked a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from echolevel.data.store import Store
from echolevel.models.base import Batch


@dataclass
class Sequences:
    images: Tensor  # (n, variants, size, size) bytes
    packed: Tensor  # (n, variants, steps + 1, size, size / 8) bytes
    mean: float
    std: float

    def __post_init__(self) -> None:
        bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
        self.bits = torch.from_numpy(bits).float().to(self.images.device)

    @classmethod
    def load(
        cls,
        stores: dict[str, Path],
        split: str,
        device: torch.device,
        count: int | None = None,
        variants: int | None = None,
    ) -> "Sequences":
        """The first ``count`` images of a split, from the stores ``images`` and ``sequences``."""
        images, sequences = Store(stores["images"]), Store(stores["sequences"])
        pixels, packed = (
            torch.from_numpy(store.read(split, 0, count, variants)).to(device)
            for store in (images, sequences)
        )
        return cls(pixels, packed, images.attributes["mean"], images.attributes["std"])

    def __len__(self) -> int:
        return len(self.images)

    @property
    def size(self) -> int:
        return self.images.shape[-1]

    @property
    def steps(self) -> int:
        return self.packed.shape[2] - 1

    def head(self, count: int | None, variants: int | None = None) -> "Sequences":
        part = (slice(count), slice(variants))
        return replace(self, images=self.images[part], packed=self.packed[part])

    def batch(self, rows: Tensor | slice, variants: Tensor | int = 0) -> Batch:
        image = (self.images[rows, variants] / 255 - self.mean) / self.std  # Eq 50
        masks = torch.nn.functional.embedding(self.packed[rows, variants].int(), self.bits)
        return Batch(image, masks.flatten(-2)[..., : self.size])

    def in_order(self, batch: int) -> Iterator[Batch]:
        for first in range(0, len(self), batch):
            yield self.batch(slice(first, first + batch))

    def draw(self, seed: int, epoch: int, batch: int, count: int) -> list[tuple[Tensor, Tensor]]:
        """An epoch's ``count`` batches as (rows, variants).

        A pass takes every image once, in one of its variants; passes repeat until there are enough.
        """
        random = np.random.default_rng([seed, epoch])
        batches: list[tuple[Tensor, Tensor]] = []
        while len(batches) < count:
            order = random.permutation(len(self))
            picks = np.stack([order, random.integers(self.images.shape[1], size=len(self))])
            rows, variants = torch.from_numpy(picks).to(self.images.device)
            batches += zip(rows.split(batch), variants.split(batch), strict=True)
        return batches[:count]
