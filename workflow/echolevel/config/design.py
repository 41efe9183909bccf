"""A study with every cross-reference checked: its datasets, models, sweeps and ablations."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from echolevel.config.archives import ARCHIVES, WITH_MASKS
from echolevel.config.datasets import Dataset
from echolevel.config.fields import nearest
from echolevel.config.load import merge, validate
from echolevel.config.models import ModelConfig, configure_model, sweep_points
from echolevel.config.options import KINDS
from echolevel.config.schema import Ablations, AsCoded, PrintedReservoirs, Study, Sweep, Transfer
from echolevel.config.training import Point
from echolevel.errors import UserError

T = TypeVar("T")

#: Ends the name of a dataset in the experiment as coded, as in ``wsd+coded``.
CODED = "+coded"
ABLATIONS = ("ablations", "reservoir_ablations")


def base_name(name: str) -> str:
    """A dataset or model without the suffix of a variant, such as +coded, +128px or +no_memory."""
    return name.partition("+")[0]


@dataclass
class Series:
    """The points of one search or sweep, and the model that they vary."""

    model: str
    config: ModelConfig
    points: list[Point]
    #: For a sweep: its dataset, and each factor's points as indices into ``points``.
    dataset: str | None = None
    factors: dict[str, list[int]] = field(default_factory=dict)
    repeats: int = 1


class TransferSet(NamedTuple):
    """Images on which weights from another dataset or size are tested."""

    size: int
    images: int
    unseen: bool = False


class Part(NamedTuple):
    """The points of a series that one job trains."""

    seed: int
    points: list[Point]


def _only(key: str, entries: dict[str, T], wanted: list[str] | None) -> dict[str, T]:
    for name in wanted or ():
        if name not in entries:
            raise UserError(f"{key}: the study has no {name!r}; {nearest(name, entries)}")
    return {name: entry for name, entry in entries.items() if wanted is None or name in wanted}


def _check_dataset(name: str, dataset: Dataset) -> None:
    where = f"datasets.{name}"
    if dataset.folder is not None:
        if name in ARCHIVES and name != "nuclei":  # too natural a name to take from users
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
    if not (dataset.sequences or _has_masks(name, dataset)):
        raise UserError(f"{where}: without masks and without sequences, there is nothing to make")


def _has_masks(name: str, dataset: Dataset) -> bool:
    return bool(dataset.masks) if dataset.folder else name in WITH_MASKS


def _as_coded(study: Study, changes: AsCoded) -> Study:
    """The study with the settings of the thesis's code, on its built-in datasets."""
    merged = changes.model_dump(include={"split", "augment", "solver", "training"})
    replaced = changes.model_dump(include={"models", "sweep"}, exclude_unset=True)
    unused = dict.fromkeys(["sweep", "topologies", "transfer", "as_coded", *ABLATIONS])
    tree = merge(study.model_dump(), merged) | unused | replaced
    coded = validate(Study, tree | {"width": changes.width or study.width}, "")
    if not 0 < (coded.training.target_frame or 0) <= coded.solver.steps:
        raise UserError(f"training.target_frame: choose one of the {coded.solver.steps} frames")
    coded.models = {name: entry for name, entry in coded.models.items() if name in study.models}
    built_in = {name: keys for name, keys in study.datasets.items() if keys.folder is None}
    coded.datasets = {name: keys for name, keys in built_in.items() if keys.sequences}
    for key, known in (("only_datasets", coded.datasets), ("only_models", coded.models)):
        if (wanted := getattr(study, key)) is not None:
            setattr(coded, key, [name for name in wanted if name in known])
    return coded


class Design:
    """``datasets`` and ``models`` are those to compute. The rest covers the whole study.

    The experiment as coded is a design of its own, ``coded``, whose datasets' names have a suffix.
    """

    def __init__(self, name: str, study: Study, folder: Path, suffix: str = "") -> None:
        self.name, self.study, self.suffix = name, study, suffix
        chosen = _only("only_datasets", study.datasets, study.only_datasets)
        for key, dataset in chosen.items():
            _check_dataset(key, dataset)
        self.datasets = [key + suffix for key in chosen]
        #: Those with the solver's sequences, and those with people's masks.
        self.solved = [key + suffix for key, keys in study.datasets.items() if keys.sequences]
        self.masked = [
            k for k, keys in study.datasets.items() if _has_masks(k, keys) and not suffix
        ]
        known = dict.fromkeys([*study.models, *study.fitting.models])
        wanted = _only("only_models", known, study.only_models) if chosen else {}
        #: The kinds to fit on people's masks.
        self.fitted = [kind for kind in study.fitting.models if kind in wanted]
        #: Every model that can run, and the ablations, by the name ``model+variant``.
        self.configs: dict[str, ModelConfig] = {}
        #: Each search by the name ``search-model``, and each sweep by its key.
        self.series: dict[str, Series] = {}
        #: Each ablation's name, and the section that it is in.
        self.ablations: dict[str, str] = {}
        for key in ("sweep", "topologies", *ABLATIONS):
            self._check_names(key, getattr(study, key))
        for key, entry in study.models.items():
            try:
                self._add_model(key, configure_model(study, key, entry, folder))
            except UserError:
                if key in wanted:  # another may be left out because it cannot run at this size
                    raise
        self.models = {key: self.configs[key] for key in wanted if key in study.models}
        #: By a name such as ``bsd+128px`` or ``cifar10+unseen``.
        self.transfer_sets = self._transfer_sets(study.transfer) if study.transfer else {}
        self.coded: Design | None = None
        if study.as_coded:
            try:
                self.coded = Design(name, _as_coded(study, study.as_coded), folder, CODED)
                self.coded._add_printed(study.as_coded.printed_reservoirs)
            except UserError as error:
                raise UserError(f"under as_coded: {error}") from None

    def archives_of(self, dataset: str) -> list[dict[str, str]]:
        """The wildcards of a dataset's download jobs."""
        name = base_name(dataset)
        own = name in self.study.datasets and self.study.datasets[name].folder
        return [] if own else [{"archive": archive.name} for archive in ARCHIVES[name]]

    def of(self, dataset: str) -> "Design":
        """The experiment that a dataset's name belongs to."""
        return self.coded if self.coded and dataset.endswith(CODED) else self

    def _transfer_sets(self, plan: Transfer) -> dict[str, TransferSet]:
        study = self.study
        for key, names, known in (
            ("dataset", [plan.dataset], {*ARCHIVES, *study.datasets}),
            ("unseen", plan.unseen, {*ARCHIVES, *study.datasets} - {"samples"}),
            ("models", plan.models, {*KINDS, *study.models}),
        ):
            for name in (name for name in names if name not in known):
                raise UserError(f"transfer.{key}: there is no {name!r}; {nearest(name, known)}")
        for name in plan.models:
            if (config := self.configs.get(name)) and config.kind and KINDS[config.kind].sizes:
                raise UserError(f"transfer.models: {name} runs only at the size of its training")
        if plan.dataset not in self.solved:
            return {}
        own = [n for n in self.solved if study.datasets[n].folder is None or n == plan.dataset]
        sets = {f"{name}+{study.size}px": TransferSet(study.size, plan.images) for name in own}
        sets |= {f"{plan.dataset}+{s}px": TransferSet(s, n) for s, n in plan.sizes.items()}
        unseen = TransferSet(study.size, plan.images, unseen=True)
        return sets | {f"{name}+unseen": unseen for name in plan.unseen if name in self.solved}

    def is_of_the_thesis(self, model: str) -> bool:
        """One of its five networks under its own name, not a variant of one."""
        config = self.configs[model]
        return config.thesis and model == str(config.kind).removeprefix("coded_")

    def _add_printed(self, printed: PrintedReservoirs | None) -> None:
        if printed is None or printed.model not in self.configs:
            return
        where = "printed_reservoirs"
        config = self.configs[printed.model].changed(where, {"training": printed.training})
        for dataset, options in printed.options.items():
            points = [config.point(f"{where}.options.{dataset}", options)]
            series = Series(printed.model, config, points, dataset + self.suffix)
            self.series[f"printed-{dataset}"] = series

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
        if config.settings.training.target_frame != (
            study.training.target_frame if self.suffix else None
        ):
            raise UserError(f"models.{name}: set target_frame only under as_coded.training")
        if search := study.models[name].search:
            where = f"models.{name}.search"
            base = config.changed(where, {"training": search.training})
            self.series[f"search-{name}"] = Series(name, base, base.grid(where, search.grid))
        self.configs[name] = config
        for key, sweep in (("sweep", study.sweep), ("topologies", study.topologies)):
            if sweep and sweep.model == name and sweep.dataset in study.datasets:
                self.series[key] = _sweep(key, sweep, sweep.dataset + self.suffix, config)
        for section in ABLATIONS:
            plan: Ablations | None = getattr(study, section)
            if plan and plan.model == name and plan.dataset in study.datasets:
                for key, variant in plan.variants.items():
                    where, changes = (
                        f"{section}.variants.{key}",
                        variant.model_dump(exclude_unset=True),
                    )
                    if f"{name}+{key}" in self.ablations:
                        raise UserError(f"{where}: the other ablations have that name too")
                    self.configs[f"{name}+{key}"] = config.changed(where, changes)
                    self.ablations[f"{name}+{key}"] = section

    def models_on(self, dataset: str) -> list[str]:
        """Every model, and the ablations that are made on this dataset."""
        sections = [
            key
            for key in ABLATIONS
            if (plan := getattr(self.study, key)) and plan.dataset == dataset
        ]
        return [name for name in self.configs if self.ablations.get(name) in (None, *sections)]

    def parts(self, name: str) -> list[Part]:
        """A search's or sweep's jobs, a seed at a time. Empty if there is no such series."""
        if (series := self.series.get(name)) is None:
            return []
        count = self.study.points_per_job
        return [
            Part(seed, series.points[first : first + count])
            for seed in self.study.seeds[: series.repeats]
            for first in range(0, len(series.points), count)
        ]


def _sweep(where: str, sweep: Sweep, dataset: str, config: ModelConfig) -> Series:
    centre, lines = sweep_points(config, where, sweep)
    points: list[Point] = []
    for line in lines.values():  # the centre lies on several lines, and is trained once
        points += [point for point in line if point not in points]
    factors = {key: [points.index(point) for point in line] for key, line in lines.items()}
    return Series(sweep.model, centre, points, dataset, factors, sweep.repeats)
