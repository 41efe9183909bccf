"""Bringing the weights that earlier releases stored up to today's format."""

import math

import torch
from torch import Tensor

from echolevel.config.options import LocalESNOptions
from echolevel.config.training import ModelSpec, SavedSettings

Weights = dict[str, Tensor]

LOCAL_ESN = "echolevel.models.local_esn.LocalESN"
PADDED_WITH_ZEROS = {"echolevel.models.convgru.ConvGRU", "echolevel.models.rls.RecurrentLevelSet"}


def upgraded_model(settings: SavedSettings) -> ModelSpec:
    """The model's settings, with the options that it had before they could be chosen."""
    spec = settings.model
    if settings.format < 3 and spec.path in PADDED_WITH_ZEROS:
        return spec.model_copy(update={"options": spec.options | {"repeat_edge": False}})
    if settings.format < 4 and spec.path == LOCAL_ESN:
        before = {"pooling": False, "accumulate": False}
        return spec.model_copy(update={"options": spec.options | before})
    return spec


def upgraded_weights(weights: Weights, settings: SavedSettings) -> Weights:
    """Weights with which today's model predicts what the stored one did."""
    if settings.format < 2 and settings.model.path == LOCAL_ESN:
        weights = _two_readouts(weights, LocalESNOptions.model_validate(settings.model.options))
    if settings.format < 4 and settings.model.path == LOCAL_ESN:
        weights = _sparse_lift(weights)
    return weights


def _sparse_lift(old: Weights) -> Weights:
    """Up to format 3, the lift was a matrix with four entries a column, and priors were kept."""
    lift = old["lift"].T
    sources = lift.abs().topk(4).indices
    kept = {name: x for name, x in old.items() if name != "lift" and not name.endswith("_prior")}
    return kept | {"lift_sources": sources, "lift_weights": lift.gather(1, sources)}


def _two_readouts(old: Weights, options: LocalESNOptions) -> Weights:
    """Format 1 had one readout, one coupling for all units, and no roughness in the view."""
    units, width = options.units, len(old["centre"])

    def widened(x: Tensor, axis: int, place: int, fill: float = 0) -> Tensor:
        shape = list(x.shape)
        shape[axis] = math.ceil(units / 2)
        before, after = x.tensor_split([place], axis)
        return torch.cat([before, x.new_full(shape, fill), after], axis)

    new = {
        "reservoir.coupling": torch.full((units,), options.coupling),
        "centre": widened(old["centre"], 0, width),
        "spread": widened(old["spread"], 0, width, fill=1),
        "lift": widened(old["lift"], 0, width),
    }
    for name in ("screen", "readout"):  # their first column is the constant
        new[name] = torch.stack([widened(old[name], 1, 1 + width)] * 2)
    return old | new
