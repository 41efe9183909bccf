"""What the rules look up by their wildcards: a study's settings, its datasets and its models."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from echolevel.config.datasets import Dataset, MaskKeys
from echolevel.config.design import Design, Part, Series, TransferSet, base_name
from echolevel.config.load import Configuration
from echolevel.config.models import ModelConfig
from echolevel.config.schema import Study
from echolevel.data.own_files import Files, OwnFiles
from echolevel.engine.archives import Archives, ArchiveSource
from echolevel.engine.graph import Wildcards
from echolevel.errors import UserError
from echolevel.records.digests import value_digest
from echolevel.records.hash_cache import HashCache
from echolevel.records.job import Job
from echolevel.task import Site

OF_ONE_MODEL = ("try_points", "train_model", "evaluate_model", "score_on_masks", "fit_segmenter")


class DatasetFiles(NamedTuple):
    """A dataset's keys, and for a user's folder its files."""

    keys: Dataset
    images: Files
    masks: Files


def joint_digest(files: Files) -> str | None:
    return value_digest({name: file.sha256 for name, file in files.items()}) if files else None


class Project:
    """Every answer is remembered, so a frozen copy gives it again without reading any file."""

    def __init__(self, configuration: Configuration, hashes: HashCache) -> None:
        self.configuration, self.own_files = configuration, OwnFiles(configuration.folder, hashes)
        self.results = Path("results")
        self.designs: dict[str, Design] = {}
        self.files: dict[tuple[str, str], DatasetFiles] = {}
        self.archives: dict[str, Archives] = {}

    def design(self, study: str) -> Design:
        """Checks the study, and every file of the datasets that are to be computed."""
        if study not in self.designs:
            configuration = self.configuration
            design = Design(study, configuration.study(study), configuration.folder)
            problems = []
            for name in design.datasets:
                try:
                    self._files(design, name)
                except UserError as error:
                    problems.append(str(error))
            if problems:
                raise UserError("\n".join(problems))
            roots = [self.results / name for name in configuration.lineage(study)]
            self.archives[study] = Archives(roots, design.study.archives, self.own_files)
            self.designs[study] = design
        return self.designs[study]

    def _files(self, design: Design, name: str) -> DatasetFiles:
        name = base_name(name)
        if (design.name, name) not in self.files:
            keys = design.study.datasets[name]
            images, masks = self.own_files.dataset(name, keys) if keys.folder else ({}, {})
            self.files[design.name, name] = DatasetFiles(keys, images, masks)
        return self.files[design.name, name]

    def experiment(self, wildcards: Wildcards) -> Design:
        """The study as written or as coded, whichever the job's dataset belongs to."""
        return self.design(wildcards.study).of(getattr(wildcards, "dataset", ""))

    def study(self, wildcards: Wildcards) -> Study:
        return self.experiment(wildcards).study

    def archive(self, wildcards: Wildcards) -> ArchiveSource:
        return self.archives[self.design(wildcards.study).name].source(wildcards.archive)

    def dataset(self, wildcards: Wildcards) -> DatasetFiles:
        return self._files(self.design(wildcards.study), wildcards.dataset)

    def source(self, wildcards: Wildcards) -> str:
        return "folder" if self.dataset(wildcards).images else base_name(wildcards.dataset)

    def transfer_set(self, wildcards: Wildcards) -> TransferSet:
        return self.design(wildcards.study).transfer_sets[wildcards.dataset]

    def trained_on(self, wildcards: Wildcards) -> str:
        """The dataset whose weights are tested on the transfer sets."""
        plan = self.study(wildcards).transfer
        assert plan is not None  # there are no such sets without it
        return plan.dataset

    def series(self, wildcards: Wildcards) -> Series:
        return self.experiment(wildcards).series[wildcards.series]

    def part(self, wildcards: Wildcards) -> Part:
        return self.experiment(wildcards).parts(wildcards.series)[int(wildcards.part)]

    def model(self, wildcards: Wildcards) -> ModelConfig:
        """The model that a job trains or tests, or that its search or sweep varies."""
        if hasattr(wildcards, "series"):
            return self.series(wildcards).config
        return self.experiment(wildcards).configs[wildcards.model]

    def model_site(self, wildcards: Wildcards) -> Site:
        study = self.study(wildcards)
        return Site(study.device, study.checkpoint_seconds, self.model(wildcards).source)

    def archives_of(self, wildcards: Wildcards) -> list[dict[str, str]]:
        return self.design(wildcards.study).archives_of(wildcards.dataset)

    def labelled_site(self, wildcards: Wildcards) -> Site:
        return Site(files=self.dataset(wildcards).images, masks=self.dataset(wildcards).masks)

    def labelled_model_site(self, wildcards: Wildcards) -> Site:
        dataset = self.dataset(wildcards)
        return replace(self.model_site(wildcards), files=dataset.images, masks=dataset.masks)

    def labelled_settings(self, wildcards: Wildcards) -> dict[str, Any]:
        """What decides a dataset's images at their own size, and their masks."""
        keys, images, masks = self.dataset(wildcards)
        return {
            "source": self.source(wildcards),
            "files_sha256": joint_digest(images),
            "masks_sha256": joint_digest(masks),
            "mask_keys": keys.model_dump(include={*MaskKeys.model_fields}),
        }

    def search_parts(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        """The wildcards of the jobs that search for a model's options. An ablation shares them."""
        series = f"search-{base_name(wildcards.model)}"
        parts = self.experiment(wildcards).parts(series)
        return [{"part": part, "series": series} for part in range(len(parts))]

    def thesis_models(self, wildcards: Wildcards) -> dict[str, ModelConfig]:
        design = self.design(wildcards.study)
        return {name: c for name, c in design.configs.items() if design.is_of_the_thesis(name)}

    def is_chosen(self, job: Job) -> bool:
        """Whether ``only_datasets`` and ``only_models`` include the job."""
        if job.rule not in OF_ONE_MODEL:
            return True
        dataset, name = job.id.split("/")[1:3]
        design = self.design(job.study).of(dataset)
        model = design.series[name].model if job.rule == "try_points" else base_name(name)
        chosen = design.fitted if job.rule == "fit_segmenter" else design.models
        return model in chosen and base_name(dataset) in map(base_name, design.datasets)

    def setting(self, key: str) -> Callable[[Wildcards], Any]:
        """One key of the study, as the plain values that Snakemake can compare between runs."""
        return lambda wildcards: self.study(wildcards).model_dump(include={key})[key]

    def threads(self, rule: str) -> Callable[[Wildcards], int]:
        def threads(wildcards: Wildcards) -> int:
            study = self.study(wildcards)
            entry = study.models[base_name(wildcards.model)] if rule == "train_model" else None
            return (entry and entry.threads) or getattr(study.resources, rule).threads

        return threads

    def resources(self, rule: str) -> dict[str, Callable[..., int]]:
        """Memory and minutes, which grow with each attempt."""

        def asked(name: str) -> Callable[..., int]:
            return lambda wildcards, attempt: (
                attempt * getattr(getattr(self.study(wildcards).resources, rule), name)
            )

        return {name: asked(name) for name in ("mem_mb", "runtime")}

    def gpus(self, wildcards: Wildcards) -> int:
        return int(self.study(wildcards).device == "cuda")
