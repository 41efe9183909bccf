"""A fitted model's folder: safetensors arrays and JSON settings. Nothing is ever unpickled."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from echolevel.config.fitting import KINDS, FittedSettings
from echolevel.data.masks import Mask
from echolevel.errors import UserError
from echolevel.files import atomic, check_format, read_json, write_json

FORMAT = 1
SETTINGS, WEIGHTS = "settings.json", "weights.safetensors"

Weights = dict[str, NDArray[Any]]
#: From an image, a longer side to work at, and whether every step's mask is wanted or only the
#: last, to masks at the image's size. A kind's module has ``load``, which makes one, and ``fit``.
Predictor = Callable[[NDArray[Any], int | None, bool], list[Mask]]


class Fitted(NamedTuple):
    settings: FittedSettings
    weights: Weights

    def predictor(self) -> Predictor:
        return import_module(KINDS[self.settings.fitted]).load(self.weights, self.settings.view)

    def save(self, folder: Path) -> None:
        with atomic(folder / WEIGHTS) as draft:
            draft.write_bytes(save(self.weights))
        write_json(folder / SETTINGS, self.settings.model_dump())


def is_fitted(folder: Path) -> bool:
    """Whether the folder holds a model from people's masks, not one that imitates the solver."""
    stored = read_json(folder / SETTINGS) if (folder / SETTINGS).is_file() else None
    return isinstance(stored, dict) and "fitted" in stored


def load_fitted(folder: Path) -> tuple[FittedSettings, Predictor]:
    stored = read_json(folder / SETTINGS)
    check_format(stored.get("format"), FORMAT, folder / SETTINGS)
    if stored["fitted"] is None:
        raise UserError(f"{folder} holds no model: its study had too few labelled training images")
    try:
        settings = FittedSettings.model_validate(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise UserError(f"{folder / SETTINGS} is damaged: {key} {fault['msg'].lower()}") from None
    try:
        return settings, Fitted(settings, load_file(folder / WEIGHTS)).predictor()
    except (SafetensorError, OSError, RuntimeError, LookupError, ValueError) as error:
        raise UserError(f"cannot load {folder / WEIGHTS}: {error}") from error
