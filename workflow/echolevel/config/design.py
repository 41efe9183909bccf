"""A study with every cross-reference checked: its datasets, models, sweeps and ablations."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from echolevel.config.archives import ARCHIVES
from echolevel.config.datasets import Dataset
from echolevel.config.fields import nearest
from echolevel.config.load import Tree
from echolevel.config.models import ModelConfig, configure_model, sweep_points
from echolevel.config.options import KINDS
from echolevel.config.schema import Ablations, Study, Sweep
from echolevel.errors import UserError

T = TypeVar("T")


@dataclass
class Series:
    """The points of one search or sweep."""

    config: ModelConfig
    points: list[Tree]
    #: For a sweep: its dataset, its model, and each factor's points as indices into ``points``.
    dataset: str = ""
    model: str = ""
    factors: dict[str, list[int]] | None = None


def _only(key: str, entries: dict[str, T], wanted: list[str] | None) -> dict[str, T]:
    for name in wanted or ():
        if name not in entries:
            raise UserError(f"{key}: the study has no {name!r}; {nearest(name, entries)}")
    return {name: entry for name, entry in entries.items() if wanted is None or name in wanted}


def _check_dataset(name: str, dataset: Dataset) -> None:
    where = f"datasets.{name}"
    if dataset.folder is not None:
        if name in ARCHIVES:
            raise UserError(f"{where}: that is a built-in dataset's name; give your folder another")
    elif name not in ARCHIVES:
        raise UserError(
            f"{where}: there is no such built-in dataset; {nearest(name, ARCHIVES)}. "
            "Your own images need the key folder."
        )
    elif dataset.masks or dataset.group_by:
        raise UserError(f"{where}: masks and group_by need the key folder")
    elif name == "samples" and dataset.images is None:
        raise UserError(f"{where}.images: say how many crops to take")


class Design:
    def __init__(self, name: str, study: Study, root: Path) -> None:
        self.name, self.study, self.root = name, study, root
        self.datasets = _only("only_datasets", study.datasets, study.only_datasets)
        for key, dataset in self.datasets.items():
            _check_dataset(key, dataset)
        entries = _only("only_models", study.models, study.only_models)
        self.models = {
            key: configure_model(study, key, entry, root) for key, entry in entries.items()
        }
        self.searches: dict[str, Series] = {}
        for key, entry in entries.items():
            if entry.search:
                where = f"models.{key}.search"
                base = self.models[key].changed(where, {"training": entry.search.training})
                self.searches[key] = Series(base, base.grid(where, entry.search.grid))
        self.sweeps = {
            key: self._sweep(key, sweep)
            for key, sweep in (("sweep", study.sweep), ("topologies", study.topologies))
            if sweep and self._applies(key, sweep)
        }
        #: By the name ``model+variant``.
        self.ablations: dict[str, ModelConfig] = {}
        if (plan := study.ablations) and self._applies("ablations", plan):
            for key, variant in plan.variants.items():
                changes = variant.model_dump(exclude_unset=True)
                changed = self.models[plan.model].changed(f"ablations.variants.{key}", changes)
                self.ablations[f"{plan.model}+{key}"] = changed

    def _applies(self, where: str, part: Sweep | Ablations) -> bool:
        known: dict[str, Collection[Any]] = {
            "dataset": {*ARCHIVES, *self.study.datasets},
            "model": {*KINDS, *self.study.models},
        }
        for key, valid in known.items():
            if (name := getattr(part, key)) not in valid:
                raise UserError(f"{where}.{key}: there is no {name!r}; {nearest(name, valid)}")
        return part.dataset in self.datasets and part.model in self.models

    def _sweep(self, where: str, sweep: Sweep) -> Series:
        centre, lines = sweep_points(self.models[sweep.model], where, sweep)
        points: list[Tree] = []
        for line in lines.values():  # the centre lies on several lines, and is trained once
            points += [point for point in line if point not in points]
        factors = {key: [points.index(point) for point in line] for key, line in lines.items()}
        return Series(centre, points, sweep.dataset, sweep.model, factors)
