"""A trained model's folder: safetensors weights and JSON settings. Nothing is ever unpickled."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from echolevel.config.options import OPTIONS
from echolevel.config.training import SavedSettings
from echolevel.errors import UserError
from echolevel.files import atomic, check_format, read_json, write_json
from echolevel.models.base import Model
from echolevel.models.build import build_model
from echolevel.models.upgrade import upgraded_model, upgraded_weights

FORMAT = 4


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    with atomic(path) as draft:
        draft.write_bytes(save(copies, metadata))


def save_model(folder: Path, model: Model, settings: SavedSettings) -> None:
    write_tensors(folder / "weights.safetensors", model.state_dict(), {"format": str(FORMAT)})
    write_json(folder / "settings.json", settings.model_dump())


def read_settings(folder: Path) -> SavedSettings:
    path = folder / "settings.json"
    if not (path.is_file() and (folder / "weights.safetensors").is_file()):
        raise UserError(
            f"{folder} is not a trained model: it needs settings.json and weights.safetensors, "
            "as in results/demo/models/samples/local_esn/seed0"
        )
    with _reading(path):
        stored = dict(read_json(path))
        check_format(stored.get("format"), FORMAT, path)
        return SavedSettings.model_validate(stored)


def load_model(folder: Path, source: str | None = None) -> tuple[Model, SavedSettings]:
    settings = read_settings(folder)
    spec = upgraded_model(settings)
    if source is None and spec.path not in OPTIONS:
        raise UserError(
            f"{folder} holds a model of your own, whose code is never run from a results folder. "
            f"Name its file, {spec.file}, with --code."
        )
    if source is None:
        with _reading(folder / "settings.json"):
            OPTIONS[str(spec.path)].model_validate(spec.options)
    model = build_model(spec, settings.size, settings.seed, source)
    try:
        model.load_state_dict(upgraded_weights(load_file(folder / "weights.safetensors"), settings))
    except (SafetensorError, RuntimeError, KeyError) as error:
        raise UserError(f"cannot load {folder / 'weights.safetensors'}: {error}") from error
    return model.eval(), settings


def load_segmenter(folder: Path, source: str | None = None) -> tuple[Model, SavedSettings]:
    """A model that can be rolled out from an image alone."""
    if (target := read_settings(folder).training.target_frame) is not None:
        raise UserError(
            f"{folder} cannot segment an image: it was trained as the author's code does, to "
            f"predict the solver's frame {target} from the frames before it. Choose a model of "
            "the experiment as written, such as local_esn."
        )
    return load_model(folder, source)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn a fault in the file's content into a message that names the file."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise UserError(f"{path} is damaged: {key} {fault['msg'].lower()}") from None
    except (ValueError, TypeError) as error:
        raise UserError(f"{path} is damaged: it holds no JSON object ({error})") from None
