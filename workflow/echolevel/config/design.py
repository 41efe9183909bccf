"""A study with every cross-reference checked: its datasets, models, sweeps and ablations."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from echolevel.config.archives import ARCHIVES
from echolevel.config.datasets import Dataset
from echolevel.config.fields import nearest
from echolevel.config.models import ModelConfig, configure_model, sweep_points
from echolevel.config.options import KINDS
from echolevel.config.schema import Ablations, Study, Sweep
from echolevel.config.training import Point
from echolevel.errors import UserError

T = TypeVar("T")


@dataclass
class Series:
    """The points of one search or sweep, and the model that they vary."""

    model: str
    config: ModelConfig
    points: list[Point]
    #: For a sweep: its dataset, and each factor's points as indices into ``points``.
    dataset: str | None = None
    factors: dict[str, list[int]] = field(default_factory=dict)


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
    """``datasets`` and ``models`` are those to compute. The rest covers the whole study."""

    def __init__(self, name: str, study: Study, folder: Path) -> None:
        self.name, self.study = name, study
        self.datasets = _only("only_datasets", study.datasets, study.only_datasets)
        for key, dataset in self.datasets.items():
            _check_dataset(key, dataset)
        wanted = _only("only_models", study.models, study.only_models)
        #: Every model that can run, and the ablations, by the name ``model+variant``.
        self.configs: dict[str, ModelConfig] = {}
        #: Each search by the name ``search-model``, and each sweep by its key.
        self.series: dict[str, Series] = {}
        self.ablations: list[str] = []
        parts = {"sweep": study.sweep, "topologies": study.topologies, "ablations": study.ablations}
        for key, part in parts.items():
            self._check_names(key, part)
        for key, entry in study.models.items():
            try:
                self._add_model(key, configure_model(study, key, entry, folder))
            except UserError:
                if key in wanted:  # another may be left out because it cannot run at this size
                    raise
        self.models = {key: self.configs[key] for key in wanted}

    def _check_names(self, where: str, part: Sweep | Ablations | None) -> None:
        known: dict[str, Collection[Any]] = {
            "dataset": {*ARCHIVES, *self.study.datasets},
            "model": {*KINDS, *self.study.models},
        }
        for key, valid in known.items():
            if part and (name := getattr(part, key)) not in valid:
                raise UserError(f"{where}.{key}: there is no {name!r}; {nearest(name, valid)}")

    def _add_model(self, name: str, config: ModelConfig) -> None:
        """With its search, and the sweeps and ablations that vary it."""
        study = self.study
        if search := study.models[name].search:
            where = f"models.{name}.search"
            base = config.changed(where, {"training": search.training})
            self.series[f"search-{name}"] = Series(name, base, base.grid(where, search.grid))
        self.configs[name] = config
        for key, sweep in (("sweep", study.sweep), ("topologies", study.topologies)):
            if sweep and sweep.model == name and sweep.dataset in study.datasets:
                self.series[key] = _sweep(key, sweep, config)
        if (plan := study.ablations) and plan.model == name and plan.dataset in study.datasets:
            for key, variant in plan.variants.items():
                changes = variant.model_dump(exclude_unset=True)
                self.configs[f"{name}+{key}"] = config.changed(f"ablations.variants.{key}", changes)
                self.ablations.append(f"{name}+{key}")

    def parts(self, series: str) -> list[list[Point]]:
        """A search's or sweep's points, as its jobs share them. Empty if there is no such."""
        points = self.series[series].points if series in self.series else []
        count = self.study.points_per_job
        return [points[first : first + count] for first in range(0, len(points), count)]


def _sweep(where: str, sweep: Sweep, config: ModelConfig) -> Series:
    centre, lines = sweep_points(config, where, sweep)
    points: list[Point] = []
    for line in lines.values():  # the centre lies on several lines, and is trained once
        points += [point for point in line if point not in points]
    factors = {key: [points.index(point) for point in line] for key, line in lines.items()}
    return Series(sweep.model, centre, points, sweep.dataset, factors)
