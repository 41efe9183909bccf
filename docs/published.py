"""The generated blocks that quote results/published. They show the datasets that it has."""

import csv
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from echolevel.config.fitting import PEERS
from echolevel.records.job import is_report
from echolevel.records.record import job_ids, read_record
from echolevel.report.catalogue import DATASETS
from echolevel.report.findings import Findings
from echolevel.report.formats import percent
from echolevel.report.paper.tables import REPRODUCTION
from echolevel.report.statistics import Estimate

PUBLISHED = Path(__file__).resolve().parents[1] / "results" / "published"
Row = dict[str, str]
FITTED_ON = ("horses", "nuclei")

#: The goals that were set before the test split was scored: a table's cell, and its least value.
GOALS = [
    ("bsd_scores", "local_esn_data", "rollout_iou", 0.90),
    ("bsd_scores", "local_esn", "rollout_iou", 0.96),
    ("bsd_scores", "local_esn", "change_iou", 0.80),
    ("bsd_scores", "rls", "rollout_iou", 0.97),
    *((f"{name}_scores", "rls", "rollout_iou", 0.96) for name in ("wsd", "cifar10", "cifar100")),
    ("bsd_scores", "cnn3d", "iou", 0.80),
    *(("bsd_scores", m, "iou", "thumbnail") for m in ("cesn", "crnn", "clstm", "cgru", "cnn3d")),
    *(("bsd_scores", model, "iou", "checkerboard") for model in ("lsm", "evolino")),
    ("horses_human_labelled", "fit/20", "iou", 0.82),
    ("nuclei_human_labelled", "fit/20", "iou", 0.83),
]


def grid(head: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    lines = [head := list(head), ["---"] * len(head), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def table(name: str) -> dict[str, Row]:
    """Empty if it is not published."""
    if not (path := PUBLISHED / "tables" / f"{name}.csv").exists():
        return {}
    with path.open(encoding="utf-8", newline="") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def scores() -> dict[str, dict[str, Row]]:
    """By the dataset's title."""
    return {title: rows for name, title in DATASETS.items() if (rows := table(f"{name}_scores"))}


@cache
def findings() -> Findings:
    records = [read_record(PUBLISHED, job) for job in job_ids(PUBLISHED)]
    return Findings(PUBLISHED, [r for r in records if is_report(r.module)], records)


def score(row: Row | None, column: str) -> str:
    """Percent, with its interval if it has one."""
    keys = (column, f"{column}_low", f"{column}_high")
    return percent(Estimate(*(float(row.get(key) or "nan") for key in keys))) if row else ""


def found() -> str:
    return "".join(f"- {f.text}\n" for f in findings().sentences() if f.part != "human")


def run() -> str:
    study = findings()
    return (
        f"{study.scale()} Its {len(study.jobs):,} jobs took {study.core_minutes():,.0f} "
        f"core-minutes, and the largest needed {max(j.peak_memory_mb for j in study.jobs):,} MB. "
        f"Their records name the commits {', '.join(study.commits())}.\n"
    )


def reproduction() -> str:
    rows = (
        [DATASETS[row["dataset"]], f"`{row['model']}`", *(score(row, c) for c in REPRODUCTION)]
        for row in table("reproduction").values()
    )
    return grid(["Dataset", "Model", *REPRODUCTION.values()], rows)


def by_model(column: str, baselines: tuple[str, ...]) -> str:
    tables = scores()
    known = {name: row for rows in tables.values() for name, row in rows.items()}
    names = [*(name for name, row in known.items() if row["group"] != "baseline"), *baselines]
    rows = (
        [f"`{m}`", known[m]["inputs"], *(score(rows.get(m), column) for rows in tables.values())]
        for m in names
    )
    return grid(["Model", "Inputs", *tables], rows)


def claims() -> str:
    rows = (
        [name, row["statement"], row["thesis"] or "(our own claim)", row["verdict"]]
        for name, row in table("claims").items()
    )
    return grid(["", "Claim", "The thesis", "Verdict here"], rows)


def _goal(name: str, model: str, column: str, goal: float | str) -> list[str]:
    rows, outcome = table(name), "not published"
    if model in rows:
        least = float(rows[goal][column]) if isinstance(goal, str) else goal
        outcome = "met" if float(rows[model][column]) >= least else "**missed**"
    wanted = f"above `{goal}`" if isinstance(goal, str) else f"{100 * goal:g}"
    names = (f"`{text}`" for text in (name, model, column))
    return [*names, wanted, score(rows.get(model), column), outcome]


def goals() -> str:
    head = ["Table", "Row", "Column", "Goal", "Test score", ""]
    return grid(head, (_goal(*goal) for goal in GOALS))


def fitted() -> str:
    tables = {name: table(f"{name}_human_labelled") for name in FITTED_ON}
    columns = [(name, amount) for name in FITTED_ON for amount in ("5", "20")]

    def row(title: str, kind: str, measure: str) -> list[str]:
        return [title, *(score(tables[name][f"{kind}/{n}"], measure) for name, n in columns)]

    head = (f"{name.title()}, {n} labelled" for name, n in columns)
    kinds = ("fit", *(kind for pair in PEERS.items() for kind in pair), "solver", "otsu")
    rows = [row(f"`{kind}`", kind, "iou") for kind in kinds]
    rows += (row(f"`{ours}` less `{peer}`", ours, "over_peer") for ours, peer in PEERS.items())
    return grid(["Kind", *head], rows)


def fitted_headline() -> str:
    def both(name: str) -> list[str]:
        rows = table(f"{name}_human_labelled")
        return [f"{100 * float(rows[f'{kind}/20']['iou']):.0f}" for kind in ("fit", "solver")]

    return (
        "From 20 labelled images, [`echolevel fit`](docs/fit.md#accuracy) "
        "reaches an IoU of {} on photographs of horses, where the solver reaches {}. "
        "On cell nuclei it reaches {}, and the solver {}.\n"
    ).format(*both("horses"), *both("nuclei"))


def budgets() -> str:
    cost = table("bsd_cost")
    rows = (
        [
            f"`{model}`",
            row["budget"],
            row["updates"],
            f"{int(cost[model]['parameters']):,}",
            f"{float(cost[model]['training_cpu_seconds']):.0f}",
        ]
        for model, row in table("bsd_parameters").items()
    )
    head = ["Model", "Epochs x batches x sequences", "Updates", "Parameters", "CPU seconds"]
    return grid(head, rows)


BLOCKS: dict[str, Callable[[], str]] = {
    "found": found,
    "scale": lambda: findings().scale() + "\n",
    "run": run,
    "reproduction": reproduction,
    "next_step": lambda: by_model("iou", ("thumbnail", "copy")),
    "rollout": lambda: by_model("rollout_iou", ("copy", "threshold")),
    "claims": claims,
    "goals": goals,
    "fitted": fitted,
    "fitted_headline": fitted_headline,
    "budgets": budgets,
}
