"""The tables and figures of a study: what each is called, says and reads."""

from collections.abc import Iterable
from typing import Any

from echolevel.config.options import BASELINES
from echolevel.home import SNAKEFILE
from echolevel.plan.jobs import Jobs
from echolevel.records.job import Job, Link

DATASETS = {"wsd": "WSD", "bsd": "BSD", "cifar10": "CIFAR-10", "cifar100": "CIFAR-100"}

#: The thesis's numbers, as targets, and the table or figure that each stands for.
NUMBERS = {"figure11": "sequence", "figure12": "representation"}
NUMBERS |= {"figure13": "layers", "figure14": "layers", "figure27": "reservoir_sweep"}
for _index, _name in enumerate(DATASETS):
    for _offset, _part in enumerate(("parameters", "scores")):
        NUMBERS[f"table{2 + 2 * _index + _offset}"] = f"{_name}_{_part}"
    for _offset, _part in enumerate(("loss", "metrics", "examples")):
        NUMBERS[f"figure{15 + 3 * _index + _offset}"] = f"{_name}_{_part}"

#: By the module that builds it: its title, and the target among the analyses that it belongs to.
TITLES = {
    "scores": ("test scores", None),
    "parameters": ("settings of the tested models", None),
    "loss": ("validation loss", None),
    "metrics": ("validation scores", None),
    "examples": ("the last mask, each model fed the solver's masks", None),
    "segmentations": ("the last mask, each model fed its own masks", "rollout"),
    "rollout": ("IoU against roll-out step", "rollout"),
    "evolution": ("the solver and each model's roll-out", "animation"),
    "thresholds": ("next-step scores against the decision threshold", "thresholds"),
    "cost": ("cost of training and inference", "cost"),
    "human": ("agreement with human masks", "human"),
    "ablations": ("ablations", "ablations"),
    "topologies": ("reservoir topologies and quantised states", "topologies"),
    "reservoir_sweep": ("the reservoir's parameters, one at a time", None),
    "sweep": ("the points of the reservoir sweep", "echo_state"),
    "echo_state": ("A direct test of the echo state property", "echo_state"),
    "convergence": ("How fast two reservoir states converge", "echo_state"),
    "sequence": ("an evolution of the solver", None),
    "representation": ("the input of a model", None),
    "layers": ("Layers of the thesis's networks", None),
    "claims": ("The thesis's claims, decided by this study", "claims"),
}
ANALYSES = sorted({target for _, target in TITLES.values() if target})
#: These show a dataset's pixels, so they are never published for the real ones.
PICTURES = ("examples", "segmentations", "evolution", "sequence", "representation")
#: The published results take their pictures from these instead, which are free to share.
DEMO, SAMPLES = "demo", "samples"
SHOWN = ("write_table", "draw_figure", "animate")


def _add(
    jobs: Jobs,
    rule: str,
    part: str,
    dataset: str | None,
    reads: Iterable[str],
    *,
    each: bool = True,
    **details: Any,
) -> None:
    """``each`` is whether every dataset has one of these."""
    design = jobs.design
    name = f"{dataset}_{part}" if dataset and each else part
    title = f"{DATASETS.get(dataset, dataset)}: {TITLES[part][0]}" if dataset else TITLES[part][0]
    numbers = [key for key, value in NUMBERS.items() if value == name and design.study.numbered]
    labels = [key.replace("table", "Table ").replace("figure", "Figure ") for key in numbers]
    settings = {
        "study": design.name,
        "about": design.study.about,
        "title": f"{' and '.join(labels)}. {title}" if labels else title,
        "part": part,
        "dataset": dataset,
        **details,
    }
    if rule != "animate":
        folder = "tables" if rule == "write_table" else "figures"
        module = "sweep" if part == "topologies" else part
        settings["builder"] = f"echolevel.report.{folder}.{module}"
    jobs.add(rule, {"name": name}, settings, jobs.select(*reads))


def _add_dataset(jobs: Jobs, dataset: str) -> None:
    design = jobs.design
    thesis = {name: "thesis" for name, recipe in design.models.items() if recipe.thesis}
    groups = thesis | {name: "further" for name in design.models if name not in thesis}
    everyone = groups | dict.fromkeys(BASELINES, "baseline")
    rolled = groups | {"copy": "baseline", "threshold": "baseline"}

    def add(rule: str, part: str, models: dict[str, str], *kinds: str, also: str = "") -> None:
        reads = [f"{kind}/{dataset}/{model}" for kind in kinds for model in models]
        reads += [f"{kind}/{dataset}" for kind in also.split()]
        if part == "cost":
            reads += [f"trials_time/{dataset}/search-{model}" for model in models]
        _add(jobs, rule, part, dataset, reads, models=[*map(list, models.items())])

    add("write_table", "parameters", groups, "settings")
    add("write_table", "scores", everyone, "scores", "settings", also="origin listing")
    add("write_table", "cost", groups, "settings", "train_time", "test_time", also="solver_time")
    if jobs.select(f"human/{dataset}"):
        add("write_table", "human", groups | {"threshold": "baseline"}, "scores", also="human")
    add("draw_figure", "loss", groups, "history")
    add("draw_figure", "metrics", groups, "history")
    add("draw_figure", "examples", thesis or groups, "scores")
    add("draw_figure", "segmentations", groups | {"threshold": "baseline"}, "scores")
    add("draw_figure", "rollout", rolled, "scores")
    add("draw_figure", "thresholds", groups, "scores")
    add("animate", "evolution", groups, "scores")


def add_reports(jobs: Jobs) -> None:
    design, study = jobs.design, jobs.design.study
    first = next(iter(design.datasets))
    for part in ("sequence", "representation"):
        _add(jobs, "draw_figure", part, first, [f"scores/{first}/copy"], each=False)
    if jobs.select("layers"):
        _add(jobs, "write_table", "layers", None, ["layers"])
    for dataset in design.datasets:
        _add_dataset(jobs, dataset)

    sweeps: dict[str, dict[str, Any]] = {}
    for name, series in design.sweeps.items():
        key = f"trials/{series.dataset}/{name}"
        sweep = sweeps[name] = {"key": key, "model": series.model, "factors": series.factors}
        _add(jobs, "write_table", name, series.dataset, [key], each=False, sweep=sweep)
        if name == "sweep":
            _add(
                jobs,
                "draw_figure",
                "reservoir_sweep",
                series.dataset,
                [key],
                each=False,
                sweep=sweep,
            )

    ablations, varied = None, []
    if design.ablations and (plan := study.ablations):
        ablations = plan.model_dump(exclude_unset=True)
        names = [plan.model, *design.ablations]
        varied = [f"{k}/{plan.dataset}/{name}" for k in ("scores", "settings") for name in names]
        _add(
            jobs, "write_table", "ablations", plan.dataset, varied, each=False, ablations=ablations
        )

    def across(models: Iterable[str], *kinds: str) -> list[str]:
        return [f"{k}/{d}/{model}" for model in models for k in kinds for d in design.datasets]

    datasets = list(design.datasets)
    if dense := [name for name, r in design.models.items() if r.kind in ("cesn", "esn")]:
        reads = across(dense, "echo", "scores", "settings")
        _add(jobs, "write_table", "echo_state", None, reads, datasets=datasets, reservoirs=dense)
        reads = across(dense, "echo")
        _add(jobs, "draw_figure", "convergence", None, reads, datasets=datasets, reservoirs=dense)

    judged = [n for n, r in design.models.items() if r.kind == n and (r.thesis or n == "local_esn")]
    reads = across([*judged, *BASELINES], "scores", "settings", "history", "train_time", "echo")
    reads += across(["search-cesn"], "trials_time") + varied
    sweep_of_cesn = sweeps.get("sweep") if sweeps.get("sweep", {}).get("model") == "cesn" else None
    reads += [sweep_of_cesn["key"]] if sweep_of_cesn else []
    details: dict[str, Any] = {
        "datasets": datasets,
        "seeds": len(study.seeds),
        "ablations": ablations,
    }
    _add(jobs, "write_table", "claims", None, reads, sweep=sweep_of_cesn, **details)
    _add_summaries(jobs)


def _add_summaries(jobs: Jobs) -> None:
    """The page and the crate, which also read the record of every job before them."""
    design = jobs.design
    shown: list[Job] = [job for job in jobs if job.rule in SHOWN]
    inputs: dict[str, Link] = {f"record/{job.id}": job.link("record") for job in jobs}
    inputs |= {
        f"shown/{job.outputs[name]}": job.link(name) for job in shown for name in job.outputs
    }
    settings = {"study": design.name, "about": design.study.about}
    jobs.add("write_page", {}, settings, inputs)
    with open(SNAKEFILE, encoding="utf-8") as file:
        jobs.add("export_crate", {}, settings | {"snakefile": file.read()}, inputs)
