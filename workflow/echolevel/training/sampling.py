"""What each batch of an epoch holds: whole sequences, or short windows in shuffled order."""

import math

import numpy as np
import torch
from torch import Tensor

from echolevel.config.training import Training
from echolevel.data.batches import Sequences
from echolevel.models.base import Batch, Model, ReadoutModel

#: One batch, as indices into the training split. The first tensor holds the images' rows.
Pick = tuple[Tensor, ...]


class SequenceSampler:
    """A pass takes every image once, in one of its variants. Each epoch starts a new pass."""

    def __init__(self, data: Sequences, training: Training, seed: int, pieces: int = 1) -> None:
        self.data, self.training, self.seed = data, training, seed
        #: The pieces that a sequence is cut into. As many batches count as one in the settings.
        self.pieces = pieces
        if training.batches_per_epoch is None:
            self.batches = math.ceil(pieces * len(data) / training.batch)
        else:
            scale = training.share if training.equal_passes else 1
            self.batches = max(1, round(pieces * training.batches_per_epoch * scale))

    def picks(self, epoch: int) -> list[Pick]:
        random, data = np.random.default_rng([self.seed, epoch]), self.data
        picks: list[Pick] = []
        while len(picks) < self.batches:
            rows = random.permutation(len(data))
            picks += self._split(np.stack([rows, random.integers(data.variants, size=len(data))]))
        return picks[: self.batches]

    def _split(self, indices: np.ndarray) -> list[Pick]:
        columns = torch.from_numpy(indices).to(self.data.images.device)
        return [part.unbind() for part in columns.split(self.training.batch, 1)]

    def batch(self, pick: Pick) -> Batch:
        return self.data.batch(pick[0], pick[1])

    def passes(self, picks: list[Pick]) -> float:
        """How many times these batches hold the training frames."""
        return sum(len(pick[0]) for pick in picks) / len(self.data)


class WindowSampler(SequenceSampler):
    """A pass takes every window of every image once, and goes on from one epoch to the next.

    A batch starts with the ``past`` masks before its windows, which before M_0 are copies of it.
    """

    def __init__(self, data: Sequences, training: Training, seed: int, past: int) -> None:
        self.past, self.length = past, min(training.bptt, data.steps)
        super().__init__(data, training, seed, math.ceil(data.steps / self.length))
        self.offsets = torch.arange(-past, self.length + 1, device=data.images.device)

    def _pass(self, number: int) -> np.ndarray:
        """Each window's row, variant and first step."""
        random, data = np.random.default_rng([self.seed, number]), self.data
        rows, piece = np.divmod(random.permutation(len(data) * self.pieces), self.pieces)
        first = np.minimum(piece * self.length, data.steps - self.length)  # the last may overlap
        return np.stack([rows, random.integers(data.variants, size=len(rows)), first])

    def picks(self, epoch: int) -> list[Pick]:
        wanted, per_pass = self.batches * self.training.batch, len(self.data) * self.pieces
        first, taken = divmod(epoch * wanted, per_pass)
        numbers = range(first, first + math.ceil((taken + wanted) / per_pass))
        windows = np.concatenate([self._pass(number) for number in numbers], 1)
        return self._split(windows[:, taken : taken + wanted])

    def batch(self, pick: Pick) -> Batch:
        rows, variants, first = pick
        return self.data.batch(rows, variants, steps=(first[:, None] + self.offsets).clamp(min=0))

    def passes(self, picks: list[Pick]) -> float:
        return super().passes(picks) * self.length / self.data.steps


def choose_sampler(model: Model, data: Sequences, training: Training, seed: int) -> SequenceSampler:
    by_default = training.sampling == "auto" and model.learns_from_windows
    wanted = training.sampling == "windows" or by_default
    if wanted and not (data.last_only or isinstance(model, ReadoutModel)):
        return WindowSampler(data, training, seed, model.past_masks)
    return SequenceSampler(data, training, seed)
