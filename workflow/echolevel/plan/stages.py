"""The jobs from archives to test counts."""

from pathlib import Path
from typing import Any

from echolevel.config.design import Series
from echolevel.config.options import BASELINES
from echolevel.config.recipes import Recipe
from echolevel.data.catalogue import ARCHIVES, Archive
from echolevel.errors import UserError
from echolevel.plan.jobs import Jobs
from echolevel.plan.local import LocalFiles
from echolevel.provenance.digests import value_digest
from echolevel.provenance.job import Job, Link
from echolevel.provenance.record import read_record_if_sound


def add_stages(jobs: Jobs, local: LocalFiles) -> None:
    design = jobs.design
    folders, problems = {}, []
    for name, dataset in design.datasets.items():
        try:
            folders[name] = local.dataset(name, dataset) if dataset.folder else ({}, {})
        except UserError as error:
            problems.append(str(error))
    if problems:
        raise UserError("\n".join(problems))
    for name in design.datasets:
        _add_models(jobs, name, _add_data(jobs, local, name, *folders[name]))
    if traced := {name: recipe for name, recipe in design.models.items() if recipe.thesis}:
        # The wiring does not show in a layer's shape, and a memoryless model has the same layers.
        models = {name: r.settings["model"] | {"memory": True} for name, r in traced.items()}
        settings = {"size": design.study.size, "models": models}
        job = jobs.add("trace_layers", {}, settings, {}, recipes=tuple(traced.values()))
        jobs.offer(job, "all", layers="layers")


def _add_download(jobs: Jobs, local: LocalFiles, archive: Archive) -> Job:
    copy: Path | None = None
    if (folder := jobs.design.study.archives) is not None:
        files = local.folder("archives", folder).iterdir()
        copy = next((f for f in files if f.name.casefold() == archive.name.casefold()), None)
    supplied = local.digest(copy) if copy else None
    # A study stays with the archive that it was built from until it is given a different one, so
    # that leaving out `archives=` later does not discard every result.
    root = local.root / "results" / jobs.design.name
    record = read_record_if_sound(root, f"download_archive/{archive.name}")
    if record and supplied in (None, record["outputs"]["archive"]["sha256"]):
        supplied = record["settings"]["supplied_sha256"]
    settings = {
        "name": archive.name,
        "url": archive.url,
        "official_sha256": archive.sha256,
        "supplied_sha256": supplied,
    }
    site = {"copy": copy and str(copy)}
    return jobs.add("download_archive", {"archive": archive.name}, settings, {}, site)


def _contents(files: dict[str, Any]) -> str:
    return value_digest({name: file["sha256"] for name, file in files.items()})


def _add_data(
    jobs: Jobs, local: LocalFiles, name: str, images: dict[str, Any], masks: dict[str, Any]
) -> dict[str, Link]:
    study, dataset, at = jobs.design.study, jobs.design.datasets[name], {"dataset": name}
    archives = {}
    for archive in ARCHIVES.get(name, []):
        download = _add_download(jobs, local, archive)
        jobs.offer(download, f"{name}/{archive.name}", origin="origin")
        archives[f"archive/{archive.name}"] = download.link("archive")
    settings = study.model_dump(include={"size", "split", "augment"}) | {
        "source": "folder" if images else name,
        "images": dataset.images,
        "seed": study.data_seed,
    }
    if images:
        settings |= {"group_by": dataset.group_by, "files_sha256": _contents(images)}
    prepare = jobs.add(
        "prepare_images", at, settings, archives, {"files": images} if images else {}
    )
    jobs.offer(prepare, name, listing="listing")
    stores = {"images": prepare.link("images")}
    solve = jobs.add("solve_sequences", at, study.model_dump(include={"solver"}), dict(stores))
    jobs.offer(solve, name, solver_time="timing")
    stores["sequences"] = solve.link("sequences")
    if masks or name == "wsd":
        settings, site = (
            ({"files_sha256": _contents(masks)}, {"files": masks}) if masks else ({}, {})
        )
        human = jobs.add("collect_human_masks", at, settings, stores | archives, site)
        jobs.offer(human, name, human="masks")
    baselines = jobs.add("score_baselines", at, {"seed": study.data_seed}, stores)
    for baseline in BASELINES:
        jobs.offer(baselines, f"{name}/{baseline}", scores=baseline)
    return stores


def _add_series(
    jobs: Jobs, dataset: str, name: str, series: Series, stores: dict[str, Link]
) -> dict[str, Link]:
    study, parts = jobs.design.study, {}
    for part, first in enumerate(range(0, len(series.points), study.points_per_job)):
        settings = series.recipe.settings | {
            "seed": study.seeds[0],
            "purpose": "sweep" if series.factors else "search",
            "points": series.points[first : first + study.points_per_job],
        }
        at = {"dataset": dataset, "series": name, "part": part}
        job = jobs.add("try_points", at, settings, stores, recipes=(series.recipe,))
        jobs.offer(job, f"{dataset}/{name}/{part}", trials="trials", trials_time="timing")
        parts[f"trials/{part}"] = job.link("trials")
    return parts


def _add_models(jobs: Jobs, dataset: str, stores: dict[str, Link]) -> None:
    design = jobs.design
    searches = {
        name: _add_series(jobs, dataset, f"search-{name}", series, stores)
        for name, series in design.searches.items()
    }
    for name, series in design.sweeps.items():
        if series.dataset == dataset:
            _add_series(jobs, dataset, name, series, stores)
    recipes: dict[str, Recipe] = dict(design.models)
    if design.study.ablations and design.study.ablations.dataset == dataset:
        recipes |= design.ablations
    for name, recipe in recipes.items():
        entry = name.partition("+")[0]
        for seed in design.study.seeds:
            at = {"dataset": dataset, "model": name, "seed": seed}
            settings = recipe.settings | {"seed": seed, "decodings": design.study.decodings}
            inputs = stores | searches.get(entry, {})
            train = jobs.add("train_model", at, settings, inputs, recipes=(recipe,))
            if threads := design.study.models[entry].threads:
                train.resources["threads"] = threads
            inputs = stores | {part: train.link(part) for part in ("weights", "settings")}
            test = jobs.add("evaluate_model", at, {"seed": seed}, inputs, recipes=(recipe,))
            key = f"{dataset}/{name}/{seed}"
            jobs.offer(train, key, settings="settings", history="history", train_time="timing")
            jobs.offer(test, key, scores="scores", echo="echo", test_time="timing")
