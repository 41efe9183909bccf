"""Two studies side by side: the settings that differ, and the paired differences in scores."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from echolevel.records.chain import Chains
from echolevel.records.record import Record
from echolevel.records.staleness import differences, listed
from echolevel.report.columns import MEASURES
from echolevel.report.evidence import as_measure
from echolevel.report.formats import percent
from echolevel.report.scores import load_scores, scoring_records
from echolevel.report.statistics import Measure, difference

COMPARED = ("iou", "skill", "rollout_iou")


def _jobs(root: Path) -> dict[str, Record]:
    chains = Chains(root)
    return {job.job: job for last in scoring_records(root) for job in reversed(chains.of(last))}


def _differing_settings(first: dict[str, Record], second: dict[str, Record]) -> Iterator[str]:
    places = defaultdict(list)
    for name in (name for name in first if name in second):
        a, b = first[name], second[name]
        for key, (old, new) in differences(a.settings, b.settings).items():
            places[f"{key} {old} -> {new}"].append(name)
        for file in differences(a.code.files, b.code.files):
            places[f"the code of {file}"].append(name)
    yield from (f"  {change}\n      in {listed(names, 3)}" for change, names in places.items())


def _measure(scores: pd.DataFrame, images: pd.Index, name: str) -> Measure:
    seeds = scores.groupby("seed", dropna=False)
    return as_measure([seed.set_index("image").loc[images] for _, seed in seeds], name)


def _row(a: pd.DataFrame, b: pd.DataFrame) -> dict[str, Any]:
    images = pd.Index(a.image.unique()).intersection(pd.Index(b.image.unique()), sort=False)
    row = {"images": len(images), "seeds": f"{a.seed.nunique()}, {b.seed.nunique()}"}
    for name in COMPARED:
        if len(images) and a[name].notna().any() and b[name].notna().any():
            change = difference(_measure(b, images, name), _measure(a, images, name))
            row[MEASURES[name]] = percent(change.estimate(), 2)
    return row


def compare(first: Path, second: Path) -> str:
    settings = list(_differing_settings(_jobs(first), _jobs(second)))
    a, b = (dict(list(load_scores(r).groupby(["dataset", "model"]))) for r in (first, second))
    lines = [f"Settings that differ, from {first} to {second}:", *(settings or ["  none"]), ""]
    if rows := {key: _row(a[key], b[key]) for key in a if key in b}:
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["dataset", "model"])
        lines += [
            f"{second} minus {first}, in percentage points, with 95% intervals.",
            "They are paired over the test images that both studies have, and cover "
            "the luck of training only where there are several seeds.",
            table.reset_index().to_string(index=False, na_rep=""),
        ]
    for root, own, other in ((first, a, b), (second, b, a)):
        if alone := ["/".join(key) for key in own if key not in other]:
            lines.append(f"Only in {root}: {listed(alone, 12)}")
    return "\n".join(lines)
