"""Building a model from its settings, whether it is one of ours or a user's."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType

import torch

from echolevel.config.options import OPTIONS
from echolevel.config.training import ModelSpec
from echolevel.errors import UserError
from echolevel.models.base import Model
from echolevel.models.memoryless import Memoryless
from echolevel.models.precision import allow_tf32


def build_model(spec: ModelSpec, size: int, seed: int, source: str | None = None) -> Model:
    """``source`` is the text of a user's model file."""
    allow_tf32(bool(spec.options.get("mixed_precision", True)))
    if source is None:
        module, name = str(spec.path).rsplit(".", 1)
        options = OPTIONS[str(spec.path)].model_validate(spec.options)
        construct = partial(getattr(import_module(module), name), options=options)
    else:
        construct = partial(_own_class(str(spec.file), source), **spec.options)
    torch.manual_seed(seed)
    model = construct(size=size)
    return model if spec.memory else Memoryless(model)


def _own_class(file: str, source: str) -> type[Model]:
    module = sys.modules["own_model"] = ModuleType("own_model")
    exec(compile(source, file, "exec"), vars(module))
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Model) and value.__module__ == "own_model"
    ]
    if len(classes) != 1:
        raise UserError(
            f"{file} must define exactly one subclass of echolevel.models.base.Model, "
            f"but defines {len(classes)}"
        )
    return classes[0]
