"""The layers stage: what each layer of the real networks puts out (Figures 13 and 14)."""

from functools import partial
from typing import Any

import torch
from torch import nn

from echolevel.config.training import LayerSettings
from echolevel.device import prepare_device
from echolevel.files import write_json
from echolevel.models.base import Model
from echolevel.models.build import build_model
from echolevel.task import Task


def trace(model: Model, size: int) -> list[dict[str, Any]]:
    """One entry per layer, in the order in which a single frame passes through them."""
    layers = []

    def note(name: str, layer: nn.Module, _: Any, output: Any) -> None:
        tensor = output[0] if isinstance(output, tuple) else output
        shape = [extent for extent in tensor.shape if extent > 1]
        parameters = sum(parameter.numel() for parameter in layer.parameters())
        kernel = getattr(layer, "kernel_size", None)
        layers.append(
            {
                "layer": name,
                "kernel": kernel if not isinstance(kernel, int) else [kernel] * 2,
                "stride": layer.stride if hasattr(layer, "stride") else None,
                "dilation": layer.dilation if hasattr(layer, "dilation") else None,
                "output": shape,
                "parameters": parameters,
            }
        )

    for name, layer in model.named_modules():
        if name == "recurrent" or not (list(layer.children()) or name.startswith("recurrent.")):
            layer.register_forward_hook(partial(note, name))
    with torch.no_grad():
        model.eval().predict_last(torch.zeros(1, size, size), torch.zeros(1, 1, size, size))
    return layers


def run(task: Task, settings: LayerSettings) -> None:
    prepare_device("cpu", task.threads)
    size, models = settings.size, settings.models
    layers = {name: trace(build_model(spec, size, 0), size) for name, spec in models.items()}
    write_json(task.outputs["layers"], layers)
