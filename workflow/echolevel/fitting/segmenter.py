"""A fitted model as a segmenter, and opening whichever segmenter the user's options ask for."""

from importlib import import_module
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from echolevel.config.fitting import KINDS
from echolevel.data.raster import PIXEL_LIMIT
from echolevel.errors import UserError
from echolevel.fitting.saved import is_fitted, load_fitted
from echolevel.segmentation.segmenter import Segmenter, Watcher, load_trained
from echolevel.segmentation.settling import Segmentation
from echolevel.shipped import model_folder

LARGEST_SIZE = int(PIXEL_LIMIT**0.5)
#: These models are many small steps, for each of which threads would have to meet. Two gain little
#: on an idle machine, and are many times slower on a busy one.
THREADS = 1


class FittedSegmenter:
    """Called as a ``Segmenter`` is. It runs on the CPU."""

    def __init__(self, folder: Path, size: int | None = None) -> None:
        from echolevel.device import prepare_device

        if not 0 <= (size or 0) <= LARGEST_SIZE:
            raise UserError(f"size must be from 0 to {LARGEST_SIZE:,}, not {size}")
        prepare_device("cpu", THREADS)
        settings, self.model = load_fitted(folder)
        self.size, self.channel = size, settings.channel
        self.steps = getattr(import_module(KINDS[settings.fitted]), "STEPS", 1)

    def __call__(
        self,
        pixels: NDArray[Any],
        start: str | ArrayLike | None = None,
        threads: int = 1,
        watch: Watcher | None = None,
    ) -> Segmentation:
        size = max(pixels.shape[:2]) if self.size == 0 else self.size
        masks = self.model(pixels, size, watch is not None)
        if watch:
            for mask in masks:
                watch(mask)
        return Segmentation(masks[-1], self.steps, True)


def open_segmenter(
    model: Path | None, code: Path | None, start: object, threads: int, **options: Any
) -> Segmenter | FittedSegmenter:
    """``options`` are those of a ``Segmenter``."""
    model = model and model_folder(model)
    if model and is_fitted(model):
        given = options | {"code": code, "start": None if start is None else True, "size": None}
        for name, value in given.items():
            if value is not None and value is not False and value != "auto":
                raise UserError(f"{model} has learnt from masks what to find; leave {name} out")
        return FittedSegmenter(model, options["size"])
    if code and not model:
        raise UserError("--code needs --model")
    source = decode_source(code.read_bytes()) if code else None
    return Segmenter(**options, model=load_trained(model, source, threads) if model else None)
