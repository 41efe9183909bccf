"""Tables 2, 4, 6 and 8."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from echolevel.config.training import SavedSettings
from echolevel.report.columns import Column, Table, setting
from echolevel.report.evidence import Evidence


def _option(*keys: str) -> Callable[[SavedSettings], Any]:
    """The first of these options that the model has."""
    return lambda settings: next(
        (settings.model.options[key] for key in keys if key in settings.model.options), None
    )


def _options(settings: SavedSettings) -> str:
    return "; ".join(f"{key}={value}" for key, value in settings.model.options.items())


def _budget(settings: SavedSettings) -> str:
    training = settings.training
    return f"{training.epochs} x {training.batches_per_epoch or 'all'} x {training.batch}"


def build(evidence: Evidence) -> Table:
    def firing_rate(row: str) -> float | None:
        probes = filter(None, evidence.json("echo", evidence.dataset, row))
        rates = [probe["firing_rate"] for probe in probes if "firing_rate" in probe]
        return fmean(rates) if rates else None

    columns = [
        setting(evidence, "hidden_size", "Hidden size", _option("units", "dense", "channels")),
        setting(evidence, "leaking_rate", "Leaking rate", _option("leak")),
        setting(evidence, "sparsity", "Sparsity", _option("sparsity")),
        setting(evidence, "spectral_radius", "Spectral radius", _option("radius")),
        setting(evidence, "input_scaling", "Input scaling", _option("input_scaling")),
        setting(evidence, "ridge", "Ridge", _option("ridge")),
        setting(evidence, "search_points", "Points searched", lambda s: s.search.points or None),
        setting(evidence, "budget", "Budget", _budget),
        setting(evidence, "updates", "Updates"),
        setting(evidence, "passes", "Passes"),
        setting(evidence, "best_epoch", "Best epoch"),
        setting(evidence, "decoding", "Decoding"),
        Column("firing_rate", "Firing rate (%)", firing_rate, "percent"),
        setting(evidence, "options", None, _options),
        Column("group", None, evidence.models.get),
    ]
    notes = [
        "A search's winner, the best epoch and the roll-out's decoding are chosen on the "
        "validation split. The budget is the most epochs x batches per epoch x sequences per "
        "batch. An epoch is the stretch between two validations. Passes are the frames that "
        "training saw, over those of the training images. A readout model's updates are its "
        "refits. The firing rate is in spikes for each neuron and step."
    ]
    return Table("model", dict(evidence.models), columns, notes)
