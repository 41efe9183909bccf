"""Running the solver: many small images side by side, or one large image in bands."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from echolevel.solver import explicit, kernel
from echolevel.solver.kernel import Floats, Levels, Masks
from echolevel.solver.start import given_level_set, initial_level_set

BAND_PIXELS = 2**16  # a smaller band is done before another thread has woken


@dataclass(eq=False)
class Solver:
    """Chan-Vese with fixed parameters, for images of one shape. See ``chan_vese`` for each."""

    shape: tuple[int, ...]
    steps: int = 100
    mu: float = 0.2
    dt: float = 0.5
    lambda1: float = 1
    lambda2: float = 1
    start: str | ArrayLike = "checkerboard"
    square: int = 4
    scheme: str = "semi_implicit"

    def __post_init__(self) -> None:
        for name in ("steps", "mu", "lambda1", "lambda2"):
            if not 0 <= (value := getattr(self, name)) < np.inf:
                raise ValueError(f"{name} must be 0 or more, not {value}")
        for name in ("dt", "square"):
            if not 0 < (value := getattr(self, name)) < np.inf:
                raise ValueError(f"{name} must be above 0, not {value}")
        if self.scheme not in ("semi_implicit", "explicit"):
            raise ValueError(f"scheme must be semi_implicit or explicit, not {self.scheme!r}")
        if isinstance(self.start, str):
            phi = initial_level_set(self.shape, self.start, self.square)
        else:
            phi = given_level_set(tuple(self.shape), self.start)
        if self.scheme == "explicit":
            # Its phi is negative inside and counts 0 as inside, so zeros move just outside.
            phi = np.where(phi == 0, np.float32(1e-6), -phi)
        else:
            phi = np.pad(phi, 1, mode="edge")
        self.phi = np.ascontiguousarray(phi)
        self.terms = np.array([0, 0, self.mu, self.dt, self.lambda1, self.lambda2], np.float32)

    def fill(self, images: NDArray[Any], masks: Masks) -> None:
        """Write the evolutions of (n, height, width) images to ``masks``, on this thread."""
        if self.scheme == "explicit":
            for image, out in zip(images, masks, strict=True):
                self._explicit(image, out[0])(out[1:])
            return
        for grey, levels, out in zip(*_scaled(images), masks, strict=True):
            kernel.evolve(grey, levels, self.phi, self.terms, out)

    def frames(self, image: NDArray[Any], threads: int = 1) -> Iterator[Masks]:
        """Yield one image's masks from M_0 on, holding only the current one."""
        if self.scheme == "explicit":
            return self._explicit_frames(image)
        return self._banded_frames(image, threads)

    def _explicit(self, image: NDArray[Any], first: Masks) -> Callable[[Masks], None]:
        """Write M_0 to ``first``, and return a function that fills an array with the next masks."""
        if image.dtype == np.uint8:
            grey = image.astype(np.float32, order="C")
        else:
            grey = (_stretched(image[None])[0] * 255).astype(np.float32)
        first[:] = self.phi <= 0
        return partial(explicit.advance, explicit.begin(grey, self.phi), self.terms)

    def _explicit_frames(self, image: NDArray[Any]) -> Iterator[Masks]:
        advance = self._explicit(image, mask := np.empty(image.shape, bool))
        yield mask
        for _ in range(self.steps):
            advance((mask := np.empty_like(mask))[None])
            yield mask

    def _banded_frames(self, image: NDArray[Any], threads: int) -> Iterator[Masks]:
        (grey,), (levels,) = _scaled(image[None])
        phi, new, terms = self.phi.copy(), self.phi.copy(), self.terms.copy()
        count = max(1, min(threads, image.size // BAND_PIXELS, len(image)))
        bands = list(pairwise(len(image) * i // count for i in range(count + 1)))

        def step(before: Masks, mask: Masks, band: tuple[int, int]) -> tuple[int, int]:
            kernel.advance(grey, phi, new, *band, terms)
            return kernel.observe(levels, new, *band, before, mask)

        mask, total = np.empty(image.shape, bool), int(levels.sum())
        area, inside = kernel.observe(levels, phi, 0, len(image), np.zeros_like(mask), mask)
        yield mask
        with ThreadPoolExecutor(count) as pool:
            for _ in range(self.steps):
                kernel.set_means(terms, area, inside, image.size, total)
                work = partial(step, mask, mask := np.empty_like(mask))
                others = pool.map(work, bands[1:])
                for gained in [work(bands[0]), *others]:
                    area, inside = area + gained[0], inside + gained[1]
                phi, new = new, phi
                yield mask


def _stretched(images: NDArray[Any]) -> NDArray[np.float64]:
    """Scale each image to [0, 1] by its own range."""
    scaled = images.astype(np.float64, order="C")
    scaled -= scaled.min(axis=(1, 2), keepdims=True)
    top = scaled.max(axis=(1, 2), keepdims=True)
    if not np.isfinite(top).all():
        raise ValueError("an image holds NaN or infinite values")
    scaled /= np.where(top > 0, top, 1)
    return scaled


def _scaled(images: NDArray[Any]) -> tuple[Floats, Levels]:
    """The stretched images as floats with a border, and as integers."""
    scaled = _stretched(images)
    grey = np.zeros((len(images), images.shape[1] + 2, images.shape[2] + 2), np.float32)
    grey[:, 1:-1, 1:-1] = scaled
    scaled *= kernel.WHITE
    return grey, np.rint(scaled, out=scaled).astype(np.int32)


def _stack(images: ArrayLike) -> NDArray[Any]:
    stack = np.asarray(images)
    if stack.ndim != 3 or 0 in stack.shape[1:]:
        raise ValueError(
            f"images must have the shape (n, height, width), not {stack.shape}; "
            "pass a single grey image as image[None]"
        )
    if stack.shape[2] in (3, 4) and min(stack.shape[:2]) > 4:
        raise ValueError(
            f"images has the shape {stack.shape} of one colour image, not (n, height, width); "
            "make it grey, as echolevel.read_image does, and pass grey[None]"
        )
    return stack


def chan_vese(
    images: ArrayLike,
    steps: int = Solver.steps,
    mu: float = Solver.mu,
    dt: float = Solver.dt,
    lambda1: float = Solver.lambda1,
    lambda2: float = Solver.lambda2,
    *,
    start: str | ArrayLike = Solver.start,
    square: int = Solver.square,
    scheme: str = Solver.scheme,
    threads: int | None = None,
) -> Masks:
    """Evolve (n, height, width) grey images into (n, steps + 1, height, width) masks, M_0 first.

    ``start`` is ``checkerboard`` or ``sine`` (with squares of ``square`` pixels), ``disk`` or
    ``lattice``. It may also be an array: a mask, or a level set that is positive inside and
    negative outside, either (height, width) for all the images or (n, height, width) for one each.

    The ``semi_implicit`` scheme scales each image to [0, 1] by its own range. The ``explicit`` one
    works on a scale of 0 to 255: it takes uint8 images as they are, and stretches any other type
    to that scale by each image's own range. The thesis's code ran
    ``mu=0.1, scheme="explicit", start="lattice"``.

    ``threads`` defaults to all the cores, and does not change the result.
    """
    stack = _stack(images)
    count, height, width = stack.shape
    threads = threads or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    starting_from = partial(
        Solver, (height, width), steps, mu, dt, lambda1, lambda2, square=square, scheme=scheme
    )
    if (starts := np.asarray(start)).ndim == 3:
        if len(starts) != count:
            raise ValueError(f"start holds {len(starts)} arrays for {count} images")
        solvers, rows = [starting_from(own) for own in starts], 1
    else:
        solvers, rows = [starting_from(start)] * count, max(1, BAND_PIXELS // (height * width))
    masks = np.empty((count, steps + 1, height, width), bool)
    if scheme != "explicit" and count < threads and height * width >= 2 * BAND_PIXELS:
        for solver, image, out in zip(solvers, stack, masks, strict=True):
            for step, mask in enumerate(solver.frames(image, threads)):
                out[step] = mask
        return masks
    parts = [slice(first, first + rows) for first in range(0, count, rows)]
    with ThreadPoolExecutor(threads) as pool:
        spread = pool.map if min(threads, len(parts)) > 1 else map
        list(spread(lambda part: solvers[part.start].fill(stack[part], masks[part]), parts))
    return masks
