"""Every table and figure, declared once: its title, its target and what it reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from echolevel.config.design import CODED, Design, base_name
from echolevel.config.fitting import CHOICE, PEERS, PLAIN
from echolevel.config.options import BASELINES, TARGET_BASELINES
from echolevel.config.report import ReportSettings, SweepLayout
from echolevel.report.sources import Source, imitator_row

DATASETS = {"wsd": "WSD", "bsd": "BSD", "cifar10": "CIFAR-10", "cifar100": "CIFAR-100"}
TABLE, FIGURE, ANIMATION = "write_table", "draw_figure", "animate"  # the rules that make them
#: The published results take the solver's own pictures from these, which are free to share.
DEMO, SAMPLES = "demo", "samples"
FREE_ARCHIVE = "stage1_train.zip"  # the nuclei, whose pictures are CC0
MASKS_ALONE = "_masks"  # ends the name of a figure's version without the images

Rows = dict[str, str]  # each model's group


def dataset_title(dataset: str) -> str:
    return DATASETS.get(base_name(dataset), base_name(dataset))


def trained(design: Design) -> Rows:
    names = [name for name in design.configs if name not in design.ablations]
    thesis = {name: "thesis" for name in names if design.is_of_the_thesis(name)}
    return thesis | {name: "further" for name in names if name not in thesis}


def trained_and(*baselines: str) -> Callable[[Design], Rows]:
    return lambda design: trained(design) | dict.fromkeys(baselines, "baseline")


def of_the_thesis(design: Design) -> Rows:
    """The thesis's models, or all where none of them is computed."""
    rows = trained(design)
    if any(map(design.is_of_the_thesis, design.models)):
        return {name: group for name, group in rows.items() if group == "thesis"}
    return rows


def fitted(design: Design) -> Rows:
    """The segmenters that learn from people's masks."""
    groups = dict.fromkeys(PEERS, "ours") | {CHOICE: "chosen"}
    rows = {kind: groups.get(kind, "peer") for kind in design.study.fitting.models}
    return dict(sorted(rows.items(), key=lambda row: ("ours", "peer", "chosen").index(row[1])))


def segmenters(design: Design) -> Rows:
    imitators = dict.fromkeys(map(imitator_row, trained(design)), "imitator")
    return fitted(design) | imitators | {PLAIN: "plain"}


def with_target_baselines(design: Design) -> Rows:
    return trained_and(*TARGET_BASELINES)(design.coded or design)


def dense_reservoirs(design: Design) -> Rows:
    rows = trained(design).items()
    return {name: group for name, group in rows if design.configs[name].kind in ("cesn", "esn")}


def ablated(design: Design, section: str = "ablations") -> Rows:
    names = [name for name, own in design.ablations.items() if own == section]
    return dict.fromkeys([base_name(names[0]), *names] if names else [], "ablation")


def judged(design: Design) -> Rows:
    """The models that a claim names."""
    rows = trained_and(*BASELINES)(design).items()
    named = {n: g for n, g in rows if g != "further" or n in ("local_esn", "local_esn_data")}
    return ablated(design) | named | (trained(design.coded) if design.coded else {})


@dataclass(frozen=True)
class Entry:
    """One kind of table or figure. Its builder is the module of the same name, or ``module``."""

    part: str
    rule: str
    title: str
    #: The kinds of input that it reads; rules/report.smk says which file each is.
    reads: str
    rows: Callable[[Design], Rows] = lambda design: {}
    #: "each" gives one for each dataset, "first" one for the first, and "all" one across them.
    #: A section's name, such as "sweep", gives one for that section's dataset.
    datasets: str = "each"
    #: The target among the analyses that builds it.
    target: str | None = None
    #: Its numbers in the thesis. One made for each dataset has four, in the order of DATASETS.
    numbers: str = ""
    #: Whether it shows a dataset's pixels, which are published only if they are free to share.
    picture: bool = False
    module: str | None = None
    #: The experiment that it is about: "written", "coded" or "both".
    experiment: str = "written"

    @property
    def builder(self) -> str:
        folder = "tables" if self.rule == TABLE else "figures"
        return f"echolevel.report.{folder}.{self.module or self.part}"

    def name(self, dataset: str | None) -> str:
        return f"{base_name(str(dataset))}_{self.part}" if self.datasets == "each" else self.part

    def heading(self, dataset: str | None) -> str:
        if dataset is None:
            return self.title[0].upper() + self.title[1:]
        return f"{dataset_title(dataset)}{', as coded' * dataset.endswith(CODED)}: {self.title}"

    def numbered(self) -> dict[str, str | None]:
        """Each of its numbers, and the dataset that this number is for, if that is fixed."""
        numbers = self.numbers.split()
        each = self.datasets == "each"
        return dict(zip(numbers, DATASETS if each else [None] * len(numbers), strict=False))


# fmt: off
ENTRIES = (
    Entry("sequence", FIGURE, "an evolution of the solver", "examples",
          datasets="first", numbers="figure11", picture=True),
    Entry("representation", FIGURE, "the input of a model", "examples",
          datasets="first", numbers="figure12", picture=True),
    Entry("layers", TABLE, "layers of the thesis's networks", "layers",
          datasets="all", numbers="figure13 figure14"),
    Entry("parameters", TABLE, "settings of the tested models", "settings echo", trained,
          numbers="table2 table4 table6 table8"),
    Entry("scores", TABLE, "test scores", "scores settings origin listing",
          trained_and(*BASELINES), numbers="table3 table5 table7 table9"),
    Entry("cost", TABLE, "cost of training and inference",
          "settings train_time test_time trials_time solver_time", trained, target="cost"),
    Entry("human", TABLE, "agreement with human masks", "agreement fit_settings", segmenters,
          target="human"),
    Entry("human_labelled", TABLE, "agreement with human masks, by the number of labelled images",
          "agreement fit_settings fit_time", fitted, target="human", module="human"),
    Entry("human_curve", FIGURE, "IoU with human masks against the number of labelled images",
          "agreement", fitted, target="human"),
    Entry("human_examples", FIGURE, "people's masks, and each fitted segmenter's", "fit_shown",
          fitted, target="human", picture=True),
    Entry("human_images", TABLE, "agreement with human masks, image by image", "agreement",
          segmenters, target="human"),
    Entry("loss", FIGURE, "training and validation loss", "history", trained,
          numbers="figure15 figure18 figure21 figure24"),
    Entry("metrics", FIGURE, "validation scores", "history", trained,
          numbers="figure16 figure19 figure22 figure25"),
    Entry("examples", FIGURE, "the last mask, each model fed the solver's masks",
          "examples shown", of_the_thesis,
          numbers="figure17 figure20 figure23 figure26", picture=True),
    Entry("segmentations", FIGURE, "the last mask, each model fed its own masks",
          "examples shown", trained_and("threshold"), target="rollout", picture=True),
    Entry("rollout", FIGURE, "IoU against roll-out step", "scores",
          trained_and("copy", "threshold"), target="rollout"),
    Entry("thresholds", FIGURE, "next-step scores against the decision threshold", "scores",
          trained_and("copy"), target="thresholds"),
    Entry("evolution", ANIMATION, "the solver and each model's roll-out", "examples shown",
          trained, target="animation", picture=True),
    Entry("sweep", TABLE, "the points of the reservoir sweep", "sweep",
          datasets="sweep", target="echo_state"),
    Entry("reservoir_sweep", FIGURE, "the reservoir's parameters, one at a time", "sweep",
          datasets="sweep", numbers="figure27"),
    Entry("topologies", TABLE, "reservoir topologies and quantised states", "topologies",
          datasets="topologies", target="topologies", module="sweep"),
    Entry("ablations", TABLE, "ablations", "scores settings", ablated,
          datasets="ablations", target="ablations"),
    Entry("reservoir_ablations", TABLE, "what the local reservoir owes to each of its parts",
          "scores settings", partial(ablated, section="reservoir_ablations"),
          datasets="reservoir_ablations", target="ablations", module="ablations"),
    Entry("transfer", TABLE, "unchanged weights on other sizes and other images", "transfer",
          trained_and("threshold"), datasets="all", target="transfer"),
    Entry("echo_state", TABLE, "a direct test of the echo state property", "echo scores settings",
          dense_reservoirs, datasets="all", target="echo_state"),
    Entry("convergence", FIGURE, "how fast two reservoir states converge", "echo",
          dense_reservoirs, datasets="all", target="echo_state"),
    Entry("reproduction", TABLE, "the printed IoU, the logged one and ours", "scores settings",
          with_target_baselines, datasets="all", target="reproduction", experiment="both"),
    Entry("reproduction_macro", TABLE, "the printed precision, recall and F1, and ours",
          "scores settings", with_target_baselines, datasets="all", target="reproduction",
          module="reproduction", experiment="coded"),
    Entry("coded_loss", FIGURE, "loss, as the mean of all epochs so far", "history", trained,
          target="reproduction", module="loss", experiment="coded"),
    Entry("coded_metrics", FIGURE, "validation scores, as the mean of all epochs so far", "history",
          trained, target="reproduction", module="metrics", experiment="coded"),
    Entry("coded_examples", FIGURE, "the target frame", "examples shown", trained,
          target="reproduction", picture=True, module="examples", experiment="coded"),
    Entry("coded_sweep", TABLE, "the points of the reservoir sweep", "sweep", datasets="sweep",
          target="coded_sweep", module="sweep", experiment="coded"),
    Entry("coded_reservoir_sweep", FIGURE, "the reservoir's parameters, one at a time", "sweep",
          datasets="sweep", target="coded_sweep", module="reservoir_sweep", experiment="coded"),
    Entry("printed_reservoirs", TABLE, "the echo state test of the printed reservoirs", "printed",
          datasets="all", target="echo_state", experiment="coded"),
    Entry("claims", TABLE, "the thesis's claims, decided by this study",
          "scores settings history train_time trials_time printed sweep", judged,
          datasets="all", target="claims", experiment="both"),
)
# fmt: on
PICTURES = {entry.part for entry in ENTRIES if entry.picture}


def stands_in(part: str, dataset: str | None) -> bool:
    """Whether this picture of the demo is published: it is free to share, and shows no model."""
    return dataset == SAMPLES and any((e.part, e.reads) == (part, "examples") for e in ENTRIES)


def _masks_alone(entry: Entry) -> Entry:
    return replace(
        entry,
        part=entry.part + MASKS_ALONE,
        module=entry.module or entry.part,
        datasets="first" if entry.rule == ANIMATION else entry.datasets,  # each takes megabytes
        picture=False,
    )


def _with_versions(entry: Entry) -> list[Entry]:
    """A picture of a model's masks also has a version without the images, to be published."""
    return [entry, _masks_alone(entry)] if "shown" in entry.reads.split() else [entry]


class Report(NamedTuple):
    """One table or figure of a study."""

    entry: Entry
    name: str
    settings: ReportSettings
    sources: list[Source]


def _datasets_of(entry: Entry, design: Design, shown: list[str]) -> list[str] | list[None]:
    if entry.datasets == "each":
        return shown
    if entry.datasets == "first":  # the samples come first, because they can be published
        return [SAMPLES] if SAMPLES in shown else shown[:1]
    if entry.datasets == "all":
        return [None]
    section = getattr(design.study, entry.datasets)
    return [section.dataset + design.suffix] if section else []


def _settings(entry: Entry, design: Design, dataset: str | None, rows: Rows) -> ReportSettings:
    numbers = [n for n, own in entry.numbered().items() if own in (None, dataset)]
    labels = [n.replace("table", "Table ").replace("figure", "Figure ") for n in numbers]
    prefix = f"{' and '.join(labels)}. " if labels and design.study.numbered else ""
    details: dict[str, Any] = {}
    for key in ("sweep", "topologies"):
        swept = design.coded if entry.experiment == "both" else design
        if key in entry.reads.split() and swept and (series := swept.series.get(key)):
            details["sweep"] = SweepLayout(
                key=f"trials/{series.dataset}/{key}", model=series.model, factors=series.factors
            )
    if entry.target == "human":
        details["labelled"] = design.study.fitting.labelled
    if "ablation" in rows.values():
        details["ablations"] = getattr(design.study, entry.datasets, design.study.ablations)
    if entry.reads == "transfer" and (plan := design.study.transfer):
        details["datasets"] = list(design.transfer_sets)
        prefix = f"Trained on {dataset_title(plan.dataset)}. "
    elif dataset is None and entry.reads != "layers":
        coded = design.coded.solved if design.coded and entry.experiment == "both" else []
        details["datasets"] = design.solved + coded
    return ReportSettings(
        study=design.name,
        about=design.study.about,
        title=prefix + entry.heading(dataset),
        part=entry.part,
        builder=entry.builder,
        dataset=dataset,
        models=list(rows.items()),
        **details,
    )


def _is_read(source: Source, entry: Entry) -> bool:
    coded = (source.dataset or "").endswith(CODED)
    if source.kind == "sweep" and entry.experiment == "both" and not coded:
        return False  # the claims on the sweep belong to the one as coded
    return source.kind in entry.reads.split() and entry.experiment != (
        "written" if coded else "coded"
    )


def reports(study: Design, sources: list[Source]) -> list[Report]:
    """The tables and figures that can be made from ``sources``."""
    found = []
    for entry in chain.from_iterable(map(_with_versions, ENTRIES)):
        if (design := study.coded if entry.experiment == "coded" else study) is None:
            continue
        rows = entry.rows(design)
        readable = [s for s in sources if _is_read(s, entry) and s.model in (None, *rows)]
        if entry.target == "reproduction" and not any(CODED in s.name for s in readable):
            continue
        shown = list(dict.fromkeys(source.dataset for source in readable if source.dataset))
        if entry.part.endswith(MASKS_ALONE):
            shown = [dataset for dataset in shown if base_name(dataset) != SAMPLES]
        for dataset in _datasets_of(entry, design, shown):
            if read := [source for source in readable if dataset in (None, source.dataset)]:
                settings = _settings(entry, design, dataset, rows)
                found.append(Report(entry, entry.name(dataset), settings, read))
    return found
