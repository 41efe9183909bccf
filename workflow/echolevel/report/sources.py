"""The results of a study that its tables and figures can read."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from echolevel.config.design import Design, base_name
from echolevel.config.fitting import CHOICE, KINDS, PLAIN
from echolevel.config.options import BASELINES, TARGET_BASELINES

OF_EACH_SEED = ("scores", "settings", "history", "train_time", "test_time", "echo")
OF_EACH_FIT = ("agreement", "fit_settings", "fit_time")


class Source(NamedTuple):
    kind: str
    #: The input's name in a report's job and record: mostly ``kind/dataset/model/seed``.
    name: str
    #: Those of the job that makes the file.
    wildcards: dict[str, Any]
    dataset: str | None = None
    model: str | None = None
    #: The rule that makes the file, for a kind that several rules make.
    rule: str | None = None


def _source(kind: str, dataset: str, owner: str | None = None, **wildcards: Any) -> Source:
    name = "/".join(map(str, [kind, dataset, *wildcards.values()]))
    return Source(kind, name, {"dataset": dataset, **wildcards}, dataset, owner)


def _of_dataset(design: Design, dataset: str) -> Iterator[Source]:
    yield from (_source(kind, dataset) for kind in ("listing", "solver_time", "examples"))
    yield from (_source("origin", dataset, **archive) for archive in design.archives_of(dataset))
    for name in TARGET_BASELINES if design.suffix else BASELINES:
        yield from (_source(k, dataset, name, baseline=name) for k in ("scores", "shown"))


def _of_model(design: Design, dataset: str, model: str) -> Iterator[Source]:
    for seed in design.study.seeds:
        yield from (_source(kind, dataset, model, model=model, seed=seed) for kind in OF_EACH_SEED)
    yield _source("shown", dataset, model, model=model, seed=design.study.seeds[0])
    for part in range(len(design.parts(search := f"search-{model}"))):
        yield _source("trials_time", dataset, model, series=search, part=part)


def _of_transfer(design: Design, stands: Callable[[str], bool]) -> Iterator[Source]:
    if (plan := design.study.transfer) is None:
        return
    for dataset in design.transfer_sets:
        found, wanted = [], {plan.dataset, base_name(dataset)} <= {*design.datasets}
        for model in (name for name in plan.models if name in design.configs):
            jobs = [f"evaluate_model/{dataset}/{model}/seed{seed}" for seed in design.study.seeds]
            if (wanted and model in design.models) or all(map(stands, jobs)):
                found += [s for s in _of_model(design, dataset, model) if s.kind == "scores"]
        if found:
            found.append(_source("scores", dataset, "threshold", baseline="threshold"))
        yield from (source._replace(kind="transfer") for source in found)


def imitator_row(model: str) -> str:
    """A user's model may have the name of a fitted kind, such as unet."""
    return f"{model} (yours)" if model in (*KINDS, CHOICE) else model


def _of_masks(design: Design, dataset: str, stands: Callable[[str], bool]) -> Iterator[Source]:
    """The scores against people's masks."""
    study, wanted, found = design.study, dataset in design.datasets, []
    runs = list(product(study.fitting.labelled, study.seeds))
    for kind in study.fitting.models:
        jobs = [f"fit_segmenter/{dataset}/{kind}/{count}/seed{seed}" for count, seed in runs]
        if (wanted and kind in design.fitted) or all(map(stands, jobs)):
            files = [*product(OF_EACH_FIT, runs), ("fit_shown", (runs[-1][0], study.seeds[0]))]
            each = (
                _source(k, dataset, kind, model=kind, labelled=n, seed=s) for k, (n, s) in files
            )
            found += [source._replace(rule="fit_segmenter") for source in each]
    imitators = [name for name in study.models if name in design.configs]
    for model in imitators if dataset in design.solved else []:
        jobs = [f"score_on_masks/{dataset}/{model}/seed{seed}" for seed in study.seeds]
        if (wanted and model in design.models) or all(map(stands, jobs)):
            for seed in study.seeds:
                source = _source(
                    "agreement", dataset, row := imitator_row(model), row=row, seed=seed
                )
                wildcards = source.wildcards | {"model": model}
                found.append(source._replace(wildcards=wildcards, rule="score_on_masks"))
    if found:
        plain = _source("agreement", dataset, PLAIN, row=PLAIN)
        yield from [*found, plain._replace(rule="score_solver_on_masks")]


def study_sources(design: Design, stands: Callable[[str], bool]) -> list[Source]:
    """All that is to be computed, and whatever else is up to date.

    ``stands`` tells whether the job with this id has an up-to-date result.
    """

    def is_shown(dataset: str, model: str, jobs: list[str]) -> bool:
        return (dataset in design.datasets and model in design.models) or all(map(stands, jobs))

    sources: list[Source] = []
    for dataset in design.solved:
        found: list[Source] = []
        for model in design.models_on(dataset):
            jobs = [f"evaluate_model/{dataset}/{model}/seed{seed}" for seed in design.study.seeds]
            if is_shown(dataset, base_name(model), jobs):
                found += _of_model(design, dataset, model)
        for key, series in design.series.items():
            parts = range(len(design.parts(key)))
            jobs = [f"try_points/{dataset}/{key}/part{part}" for part in parts]
            if series.dataset == dataset and is_shown(dataset, series.model, jobs):
                trials = (_source("trials", dataset, series=key, part=part) for part in parts)
                found += (source._replace(kind=key.partition("-")[0]) for source in trials)
        sources += found
        if any(source.model for source in found):  # a sweep alone needs no baselines
            sources += _of_dataset(design, dataset)
    if design.suffix:
        return sources
    models = {source.model for source in sources}
    if any(design.is_of_the_thesis(name) for name in design.configs if name in models):
        sources.append(Source("layers", "layers/all", {}))
    sources += _of_transfer(design, stands)
    for dataset in design.masked:
        sources += _of_masks(design, dataset, stands)
    return sources + (study_sources(design.coded, stands) if design.coded else [])
