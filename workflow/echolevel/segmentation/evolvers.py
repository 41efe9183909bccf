"""The two ways to evolve an image's mask: the solver, and a trained model's roll-out."""

import os
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from echolevel.data.augment import to_bytes
from echolevel.data.reader import Grey, resize
from echolevel.errors import UserError
from echolevel.solver.start import initial_level_set

Mask = NDArray[np.bool_]

MODEL_SIDE = 1024  # a roll-out holds a hundred or so values per pixel


class Evolver(NamedTuple):
    frames: Callable[
        [Grey, int], Iterator[Mask]
    ]  # from an image and threads: the masks from M_0 on
    steps: int
    side_by_side: int  # images that may be evolved at once


def shrunk(image: Grey, side: int) -> Grey:
    """With its longer side at most ``side``, unless that is 0."""
    if not 0 < side < max(image.shape):
        return image
    height, width = (max(1, round(extent * side / max(image.shape))) for extent in image.shape)
    return resize(image, height, width)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def choose_evolver(
    model: Path | None, code: Path | None, size: int | None, steps: int | None
) -> Evolver:
    if model is not None:
        return _trained(model, code, size, steps)
    if code is not None:
        raise UserError("--code needs --model")
    from echolevel.solver.evolution import Solver

    def frames(image: Grey, threads: int) -> Iterator[Mask]:
        image = shrunk(image, size or 0)
        return Solver(image.shape, steps or 100).frames(image, threads)

    return Evolver(frames, steps or 100, min(cores(), 4))


def _trained(folder: Path, code: Path | None, size: int | None, steps: int | None) -> Evolver:
    import torch

    from echolevel.device import prepare_device
    from echolevel.models.rollout import roll_out
    from echolevel.models.saved import load_model

    device = prepare_device("auto", cores())
    model, settings = load_model(folder, decode_source(code.read_bytes()) if code else None)
    model.to(device)
    solver, trained = settings["solver"], settings["size"]
    count = steps or solver["steps"]
    if size is not None and size != trained:
        if "mask_input" in settings["model"]["options"]:
            raise UserError(f"this model has dense layers, so it runs only at --size {trained}")
        if size > MODEL_SIDE:
            raise UserError(f"--size may be at most {MODEL_SIDE} with a model")

    @torch.no_grad()
    def frames(image: Grey, threads: int) -> Iterator[Mask]:
        if size is None or size == trained:
            image = resize(image, trained, trained)
        else:
            image = shrunk(image, size or MODEL_SIDE)
        start = initial_level_set(image.shape, solver["start"], solver["square"]) > 0
        yield start
        pixels = (torch.from_numpy(to_bytes(image)) / 255 - settings["mean"]) / settings["std"]
        inputs = (x[None].float().to(device) for x in (pixels, torch.from_numpy(start)))
        for mask in roll_out(model, next(inputs), next(inputs), count, settings["decoding"]):
            yield mask[0].bool().cpu().numpy()

    return Evolver(frames, count, 1)
