"""A report job's inputs, with a note of which ones a computation has read."""

import copy
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from echolevel.config.design import CODED
from echolevel.config.options import BASELINES
from echolevel.config.report import ReportSettings
from echolevel.config.training import SavedSettings
from echolevel.evaluation.metrics import Array
from echolevel.evaluation.scorefile import read_arrays
from echolevel.evaluation.summary import read_summary
from echolevel.files import read_json
from echolevel.report.statistics import Estimate, Measure

T = TypeVar("T")


def _history(path: Path) -> Array:
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1)


def _saved_settings(path: Path) -> SavedSettings:
    return SavedSettings.model_validate(read_json(path))


def as_measure(seeds: list[Any], name: str, baseline: bool = False) -> Measure:
    """From each seed's per-image values, by their names in a summary."""
    if name == "change_iou":  # pooled over the images, and each seed has its own denominators
        pairs = ((seed["change_intersection"], seed["change_union"]) for seed in seeds)
        pooled = (Measure(np.array([top]), np.asarray(bottom)) for top, bottom in pairs)
        return Measure.mean_of(np.vstack([seed.by_image() for seed in pooled]), baseline)
    if name != "skill":
        return Measure.mean_of(np.array([seed[name] for seed in seeds]), baseline)
    avoided = [seed["changed_pixels"] - seed["wrong_pixels"] for seed in seeds]
    return Measure(np.array(avoided), np.asarray(seeds[0]["changed_pixels"]), baseline)


class Evidence:
    """Inputs are named ``kind/dataset/model/seed``; asking for a prefix gets all beneath it."""

    def __init__(self, settings: ReportSettings, inputs: dict[str, Path]) -> None:
        self.settings, self.inputs, self.dataset = settings, inputs, settings.dataset or ""
        parts = [name.split("/") for name in inputs]
        #: The datasets and the models that there are inputs for. Each model has its group.
        self.datasets = [d for d in settings.datasets if any(p[1] == d for p in parts)]
        self.models = {m: group for m, group in settings.models if [m] in (p[2:3] for p in parts)}
        self.read: set[str] = set()
        self._load = cache(lambda reader, name: reader(inputs[name]))

    @property
    def is_coded(self) -> bool:
        """Whether the report's dataset is one of the experiment as coded."""
        return self.dataset.endswith(CODED)

    def of_experiment(self, coded: bool) -> "Evidence":
        """With the datasets of only one experiment. What it reads is noted here too."""
        view = copy.copy(self)
        view.datasets = [dataset for dataset in self.datasets if dataset.endswith(CODED) == coded]
        return view

    def names(self, *parts: str) -> list[str]:
        head = "/".join(parts) + "/"
        return [name for name in self.inputs if (name + "/").startswith(head)]

    def _each(self, reader: Callable[[Path], T], *parts: str) -> list[T]:
        self.read.update(names := self.names(*parts))
        return [self._load(reader, name) for name in names]

    def json(self, *parts: str) -> list[Any]:
        return self._each(read_json, *parts)

    def arrays(self, *parts: str) -> list[dict[str, Array]]:
        return self._each(read_arrays, *parts)

    def histories(self, dataset: str, model: str) -> list[Array]:
        """For each seed, a record array with a row per epoch."""
        return self._each(_history, "history", dataset, model)

    def summaries(self, dataset: str, model: str) -> list[dict[str, Array]]:
        return self._each(read_summary, "scores", dataset, model)

    def curve(self, model: str, name: str) -> Array:
        """One of the summaries' curves, as a mean over the seeds."""
        return np.mean([s[f"curve_{name}"] for s in self.summaries(self.dataset, model)], axis=0)

    def measure(self, dataset: str, model: str, name: str) -> Measure:
        return as_measure(self.summaries(dataset, model), name, model in BASELINES)

    def estimate(self, dataset: str, model: str, name: str) -> Estimate | None:
        """None for the scores ten steps ahead, where the sequences are shorter than that."""
        ahead = name in ("ahead_iou", "change_iou")
        if ahead and "ahead_iou" not in self.summaries(dataset, model)[0]:
            return None
        return self.measure(dataset, model, name).estimate()

    def ablations(self) -> dict[str, dict[str, Any]]:
        """The ablations that were tested, each with what it changes."""
        if (plan := self.settings.ablations) is None:
            return {}
        named = {f"{plan.model}+{name}": variant for name, variant in plan.variants.items()}
        return {k: v.model_dump(exclude_unset=True) for k, v in named.items() if k in self.models}

    def trials(self, key: str) -> list[dict[str, Any]]:
        return [trial for part in self.json(key) for trial in part]

    def saved_settings(self, dataset: str, model: str) -> list[SavedSettings]:
        return self._each(_saved_settings, "settings", dataset, model)

    def across_seeds(self, dataset: str, model: str, pick: Callable[[SavedSettings], Any]) -> Any:
        """Something from the trained models' settings: once if the seeds agree, else each."""
        values = [pick(settings) for settings in self.saved_settings(dataset, model)]
        if not values or values.count(values[0]) == len(values):
            return values[0] if values else None
        return ", ".join(map(str, values))
