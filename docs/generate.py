"""Rewrite the generated parts of the README and the pages, between their markers.

The results come from results/published, the timings from results/benchmarks.csv, and the reference
from the configuration's schema.
"""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path

import published
from published import grid
from pydantic import BaseModel

from echolevel.config import data, datasets, fitting, schema, training
from echolevel.config.options import KINDS

ROOT = Path(__file__).resolve().parents[1]
PAGES = ("README.md", *(f"docs/{n}.md" for n in ("results", "fit", "configuration", "performance")))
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
    **published.BLOCKS,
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
