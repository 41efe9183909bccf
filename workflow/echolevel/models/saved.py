"""A trained model's folder: safetensors weights and JSON settings. Nothing is ever unpickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from echolevel.errors import UserError
from echolevel.files import atomic, check_format, read_json, write_json
from echolevel.models.base import Model
from echolevel.models.build import build_model
from echolevel.models.upgrade import upgraded_model, upgraded_weights

FORMAT = 3


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    with atomic(path) as draft:
        draft.write_bytes(save(copies, metadata))


def save_model(folder: Path, model: Model, settings: dict[str, Any]) -> None:
    write_tensors(folder / "weights.safetensors", model.state_dict(), {"format": str(FORMAT)})
    write_json(folder / "settings.json", {"format": FORMAT, **settings})


def read_settings(folder: Path) -> dict[str, Any]:
    if not all((folder / name).is_file() for name in ("settings.json", "weights.safetensors")):
        raise UserError(
            f"{folder} is not a trained model: it needs settings.json and weights.safetensors, "
            "as in results/demo/models/samples/local_esn/seed0"
        )
    settings = read_json(folder / "settings.json")
    check_format(settings.get("format"), FORMAT, folder / "settings.json")
    return settings


def load_model(folder: Path, source: str | None = None) -> tuple[Model, dict[str, Any]]:
    settings = read_settings(folder)
    spec = upgraded_model(settings)
    if source is None and not spec.get("class", "").startswith("echolevel.models."):
        raise UserError(
            f"{folder} holds a model of your own, whose code is never run from a results folder. "
            f"Name its file, {spec.get('file')}, with --code."
        )
    model = build_model(spec, settings["size"], settings["seed"], source)
    try:
        model.load_state_dict(upgraded_weights(load_file(folder / "weights.safetensors"), settings))
    except (SafetensorError, RuntimeError, KeyError) as error:
        raise UserError(f"cannot load {folder / 'weights.safetensors'}: {error}") from error
    return model.eval(), settings
