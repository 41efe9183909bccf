"""From an image to its mask: scale it, start from its threshold, and evolve until it settles."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from echolevel.data.masks import Mask
from echolevel.data.reader import Grey, grey, resize, resized_mask, stretch
from echolevel.errors import UserError
from echolevel.segmentation.contrast import scaled
from echolevel.segmentation.resampling import shrunk
from echolevel.segmentation.settling import (
    Segmentation,
    energy,
    first_at_rest,
    fit_test,
    lowest_in_energy,
)
from echolevel.segmentation.threshold import otsu
from echolevel.solver.evolution import Solver
from echolevel.solver.start import given_level_set, initial_level_set

if TYPE_CHECKING:
    from echolevel.segmentation.trained_model import TrainedModel

Start = str | Grey  # a name, or a level set
Watcher = Callable[[Mask], None]

SIDES = ("auto", "bright", "dark")
STARTS = ("threshold", "checkerboard", "sine", "disk", "lattice")
STEPS = 500  # the most, unless the user sets another limit
DT = 2.0  # the semi-implicit scheme is stable at any step, and only its end matters here
MU_PER_VARIANCE, LARGEST_MU = 8, 1.0  # the outline costs more where the ground is restless


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def load_trained(folder: Path, source: str | None, threads: int) -> "TrainedModel":
    """torch is imported only if there is a model."""
    from echolevel.segmentation.trained_model import TrainedModel

    return TrainedModel(folder, source, threads)


@dataclass
class Segmenter:
    """The options that hold for every image. ``echolevel.segment`` describes each."""

    mu: float | None = None
    side: str = "auto"
    steps: int | None = None
    size: int | None = None
    thesis: bool = False
    model: "TrainedModel | None" = None
    channel = None  # a fitted segmenter remembers the one that it was fitted on

    def __post_init__(self) -> None:
        if self.side not in SIDES:
            raise UserError(f"side must be auto, bright or dark, not {self.side!r}")
        for name, least in (("mu", 0), ("steps", 1), ("size", 0)):
            if (value := getattr(self, name)) is not None and not least <= value < np.inf:
                raise UserError(f"{name} must be {least} or more, not {value}")
        if self.model:
            self.model.check_size(self.size)
            if self.mu is not None:
                raise UserError("a model keeps the mu that it was trained with; leave mu out")

    def __call__(
        self,
        pixels: NDArray[Any],
        start: str | ArrayLike | None = None,
        threads: int = 1,
        watch: Watcher | None = None,
    ) -> Segmentation:
        """The mask at the image's size. ``watch`` is shown each mask of the evolution."""
        first = self._start(start, image := stretch(grey(pixels)))
        if self.thesis:
            result = self._as_in_the_thesis(image, first, threads, watch)
        else:
            result = self._until_settled(image, first, threads, watch)
        return result._replace(mask=resized_mask(result.mask, image.shape))

    def _start(self, start: str | ArrayLike | None, image: Grey) -> Start:
        if start is None and not self.thesis:
            return "threshold"
        if start is None:
            return self.model.settings.solver.start if self.model else "checkerboard"
        if not isinstance(start, str):
            return given_level_set(image.shape, start)
        if start not in STARTS:
            raise UserError(f"start must be a mask or one of {', '.join(STARTS)}, not {start!r}")
        return start

    def _until_settled(
        self, image: Grey, start: Start, threads: int, watch: Watcher | None
    ) -> Segmentation:
        side = self.side
        if side == "auto" and not isinstance(start, str) and start.min() <= 0 < start.max():
            side = "bright" if _is_brighter(image, start > 0) else "dark"
        image, unrest = scaled(shrunk(image, self.size or 0), side)
        plain = image > 0.5
        if not plain.any():
            return Segmentation(plain, 0, True)
        from_threshold = isinstance(start, str) and start == "threshold"
        if self.model:
            small, mu = self.model.sized(image, as_trained=False), self.model.settings.solver.mu
            masks = self._evolve(small, self._level_set(start, small, 0.5), mu, threads, watch)
            result = lowest_in_energy(masks, small, mu)
            # A mask from a smaller size has lost detail that the threshold still has.
            enlarged = resized_mask(result.mask, image.shape)
            if from_threshold and energy(image, enlarged, mu) >= energy(image, plain, mu):
                result = result._replace(mask=plain, step=0)
        else:
            mu = min(MU_PER_VARIANCE * unrest**2, LARGEST_MU) if self.mu is None else self.mu
            masks = self._evolve(image, self._level_set(start, image, 0.5), mu, threads, watch)
            result = first_at_rest(
                masks, (lambda _: True) if from_threshold else fit_test(image, mu)
            )
        if from_threshold and not result.mask.all():
            return result
        return _on_side(result, image, bright=True)

    def _as_in_the_thesis(
        self, image: Grey, start: Start, threads: int, watch: Watcher | None
    ) -> Segmentation:
        """The image as it is, a fixed number of steps, and whichever region comes out inside."""
        if self.model:
            as_trained = self.size in (None, self.model.settings.size)
            image = self.model.sized(
                image if as_trained else shrunk(image, self.size or 0), as_trained
            )
            mu = self.model.settings.solver.mu
        else:
            image, mu = shrunk(image, self.size or 0), Solver.mu if self.mu is None else self.mu
        masks = self._evolve(
            image, self._level_set(start, image, otsu(image)[0]), mu, threads, watch
        )
        result = first_at_rest(masks, fit_test(image, mu), to_the_end=True)
        return result if self.side == "auto" else _on_side(result, image, self.side == "bright")

    def _level_set(self, start: Start, image: Grey, threshold: float) -> Grey:
        if not isinstance(start, str):
            return start if start.shape == image.shape else resize(start, *image.shape)
        if start == "threshold":
            return (image > threshold) - np.float32(0.5)
        square = self.model.settings.solver.square if self.model else Solver.square
        return initial_level_set(image.shape, start, square)

    def _evolve(
        self, image: Grey, phi: Grey, mu: float, threads: int, watch: Watcher | None
    ) -> Iterator[Mask]:
        if self.model:
            steps = self.model.settings.solver.steps if self.thesis else STEPS
            masks = self.model.frames(image, phi > 0, self.steps or steps)
        else:
            steps, dt = (Solver.steps, Solver.dt) if self.thesis else (STEPS, DT)
            masks = Solver(image.shape, self.steps or steps, mu, dt, start=phi).frames(
                image, threads
            )
        for mask in masks:
            if watch:
                watch(mask)
            yield mask


def _is_brighter(image: Grey, mask: Mask) -> bool:
    return bool(mask.any() and image[mask].mean() > image.mean())


def _on_side(result: Segmentation, image: Grey, bright: bool) -> Segmentation:
    """With the brighter region as the object, or the darker. One region alone is no object."""
    mask = resized_mask(result.mask, image.shape)
    if mask.all() or not mask.any():
        return result._replace(mask=np.zeros_like(mask))
    return result._replace(mask=mask if _is_brighter(image, mask) == bright else ~mask)
