"""Rewrite the generated parts of the README and the pages, between their markers.

The results come from results/published, the timings from results/benchmarks.csv, and the reference
from the configuration's schema.
"""

import csv
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from echolevel.config import data, datasets, fitting, schema, training
from echolevel.config.options import KINDS
from echolevel.report.catalogue import DATASETS

ROOT = Path(__file__).resolve().parents[1]
PUBLISHED = ROOT / "results" / "published"
PAGES = ("README.md", "docs/results.md", "docs/configuration.md", "docs/performance.md")
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

SECTIONS: dict[str, type[BaseModel]] = {
    "A study": schema.Study,
    "`split`": data.Split,
    "`augment`": data.Augment,
    "`solver`": data.Solver,
    "`datasets.NAME`": datasets.Dataset,
    "`training`": training.Training,
    "`models.NAME`": schema.Model,
    "`models.NAME.search`": schema.Search,
    "`sweep` and `topologies`": schema.Sweep,
    "`ablations` and `reservoir_ablations`": schema.Ablations,
    "`transfer`": schema.Transfer,
    "`as_coded`": schema.AsCoded,
    "`as_coded.printed_reservoirs`": schema.PrintedReservoirs,
    "`fitting`": fitting.Fitting,
    "`resources.RULE`": schema.Need,
}


def grid(head: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    lines = [head := list(head), ["---"] * len(head), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def table(name: str) -> dict[str, dict[str, str]]:
    with (PUBLISHED / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def percent(row: dict[str, str], column: str) -> str:
    return f"{100 * float(row[column]):z.1f}"


def bracketed(row: dict[str, str], column: str) -> str:
    low, high = (percent(row, f"{column}_{end}") for end in ("low", "high"))
    return f"{percent(row, column)} [{low}, {high}]"


def best_thesis_model(scores: dict[str, dict[str, str]]) -> dict[str, str]:
    return max(
        (r for r in scores.values() if r["group"] == "thesis"), key=lambda r: float(r["iou"])
    )


def headline() -> str:
    scores = [table(f"{dataset}_scores") for dataset in DATASETS]
    rows: list[tuple[str, Callable[[Any], Any]]] = [
        ("the best of the thesis's five", best_thesis_model)
    ]
    rows += [(f"`{m}`", lambda s, m=m: s[m]) for m in ("copy", "threshold", "local_esn", "rls")]
    columns = ("iou", "rollout_iou")
    cells = (
        [name, *(" / ".join(percent(pick(s), c) for c in columns) for s in scores)]
        for name, pick in rows
    )
    return grid(["Next-step / roll-out IoU (%)", *DATASETS.values()], cells)


def by_model(column: str) -> str:
    scores = [table(f"{dataset}_scores") for dataset in DATASETS]
    further = [name for name, row in scores[0].items() if row["group"] == "further"]
    names = [
        name for name in further + ["copy", "threshold"] if column != "skill" or name in further
    ]
    rows = (
        [f"`{m}`", scores[0][m]["inputs"], *(bracketed(s[m], column) for s in scores)]
        for m in names
    )
    return grid(["Model", "Inputs", *DATASETS.values()], rows)


def thesis_models() -> str:
    scores = [table(f"{dataset}_scores") for dataset in DATASETS]
    names = [name for name, row in scores[0].items() if row["thesis_printed_iou"]]

    def cell(row: dict[str, str]) -> str:
        return f"{bracketed(row, 'iou')} ({percent(row, 'thesis_printed_iou')})"

    rows = [[f"`{m}`", *(cell(s[m]) for s in scores)] for m in names]
    rows.append(["`copy`", *(bracketed(s["copy"], "iou") for s in scores)])
    return grid(["Model", *DATASETS.values()], rows)


def budgets() -> str:
    cost = table("bsd_cost")
    rows = (
        [
            f"`{m}`",
            row["budget"],
            row["updates"],
            cost[m]["parameters"],
            f"{float(cost[m]['training_seconds']):.0f}",
            cost[m]["threads"],
        ]
        for m, row in table("bsd_parameters").items()
    )
    return grid(
        ["Model", "Epochs x batches x sequences", "Updates", "Parameters", "Seconds", "Threads"],
        rows,
    )


def run() -> str:
    records = [json.loads(path.read_text()) for path in PUBLISHED.glob("provenance/**/*.json")]
    minutes = sum(record["wall_seconds"] * record["threads"] for record in records) / 60
    states = sorted({r["git"]["commit"][:10] + " (dirty)" * r["git"]["dirty"] for r in records})
    return (
        f"The {len(records)} jobs behind these results took {minutes:.0f} core-minutes, and the "
        f"largest needed {max(record['peak_memory_mb'] for record in records):,} MB. "
        f"Their records name the commits {', '.join(states)}.\n"
    )


def keys() -> str:
    def section(title: str, kind: type[BaseModel]) -> str:
        rows = (
            [f"`{key}`", " ".join(field.description.split())]
            for key, field in kind.model_fields.items()
            if field.description
        )
        return f"### {title}\n\n{grid(['Key', 'Meaning'], rows)}"

    return "\n".join(section(title, kind) for title, kind in SECTIONS.items())


def options() -> str:
    owners: dict[tuple[str, str, str], list[str]] = {}
    for name, kind in KINDS.items():
        for key, field in kind.options.model_fields.items():
            default = (
                "" if field.is_required() else f"`{json.dumps(field.default)}`".replace('"', "")
            )
            owners.setdefault(
                (f"`{key}`", default, " ".join(field.description.split())), []
            ).append(f"`{name}`")
    rows = (
        [key, ", ".join(names), default, text] for (key, default, text), names in owners.items()
    )
    return grid(["Option", "Models", "Default", "Meaning"], rows)


def timed() -> list[dict[str, str]]:
    with (ROOT / "results" / "benchmarks.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def benchmarks() -> str:
    def figure(text: str) -> str:
        return f"{float(text):,.0f}" if float(text) >= 100 else f"{float(text):.3g}"

    rows = (
        [
            f"`{r['case']}`",
            r["threads"],
            figure(r["ours"]),
            figure(r["peer"]),
            r["unit"],
            f"{float(r['ratio']):.1f}",
        ]
        for r in timed()
        if r["peer"]
    )
    return grid(["Case", "Threads", "Ours", "Peer", "Unit", "Ratio"], rows)


def commands() -> str:
    rows = ([row["case"], f"{float(row['ours']):.1f}"] for row in timed() if not row["peer"])
    return grid(["Command", "Seconds"], rows)


BLOCKS: dict[str, Callable[[], str]] = {
    "headline": headline,
    "thesis_models": thesis_models,
    "rollout": lambda: by_model("rollout_iou"),
    "skill": lambda: by_model("skill"),
    "budgets": budgets,
    "run": run,
    "keys": keys,
    "benchmarks": benchmarks,
    "commands": commands,
    "options": options,
}


def refreshed(page: str) -> str:
    text = (ROOT / page).read_text(encoding="utf-8")
    return BLOCK.sub(lambda match: match[1] + BLOCKS[match[2]]() + match[3], text)


if __name__ == "__main__":
    for name in PAGES:
        (ROOT / name).write_text(refreshed(name), encoding="utf-8")
