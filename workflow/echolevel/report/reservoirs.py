"""What the tables, figures and claims about reservoirs have in common."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np

from echolevel.config.design import CODED, base_name
from echolevel.config.report import SweepLayout
from echolevel.report.columns import Column
from echolevel.report.evidence import Evidence
from echolevel.report.statistics import Measure

Trial = dict[str, Any]

ECHO_NOTE = (
    "Two random states are driven by the same real frames, ten times over the sequence; the "
    "reservoir has forgotten when their distance is a thousandth of what it was. Memory capacity "
    "is Jaeger's sum of squared correlations with white-noise input, over 50 delays."
)


def iou_of(point: list[Trial]) -> Measure:
    return Measure.mean_of(np.array([trial["image_iou"] for trial in point]))


def forgets(trial: Trial) -> bool | None:
    """Whether its reservoir forgets. None if the distance was still falling when the test ended."""
    if "distance" not in (probe := trial["echo"] or {}):
        return None
    if probe["steps_to_forget"] is not None:
        return True
    distance = probe["distance"]
    return False if distance[-1] > 0.9 * distance[len(distance) // 2] else None


def worst_probe(probes: list[dict[str, Any] | None]) -> dict[str, Any]:
    """The seeds' echo state tests as one: the slowest forgetting, and the mean of the rest."""
    if not (found := [probe for probe in probes if probe and "distance" in probe]):
        return {}
    steps = [probe["steps_to_forget"] for probe in found]
    means = {key: fmean(p[key] for p in found) for key in ("measured_radius", "memory_capacity")}
    return means | {"steps_to_forget": None if None in steps else max(steps)}


def printed_trials(evidence: Evidence, *only: str) -> dict[str, Trial]:
    """By dataset, the trial of the reservoir that the thesis prints for it."""
    datasets = [dataset + CODED for dataset in only] or evidence.datasets
    trials = {base_name(d): evidence.trials(f"trials/{d}/printed-{base_name(d)}") for d in datasets}
    return {dataset: found[0] for dataset, found in trials.items() if found}


def layout(evidence: Evidence) -> SweepLayout:
    assert evidence.settings.sweep is not None  # a report on a sweep is made only if there is one
    return evidence.settings.sweep


def points(evidence: Evidence) -> list[list[Trial]]:
    """Each point of the job's sweep, with a trial for each seed. Empty if there is no sweep."""
    sweep = evidence.settings.sweep
    if sweep is None or not (trials := evidence.trials(sweep.key)):
        return []
    count = 1 + max(map(max, sweep.factors.values()))
    return [trials[index::count] for index in range(count)]


def lines(evidence: Evidence) -> dict[str, dict[Any, list[Trial]]]:
    """Each factor of the sweep: its points by value."""
    if not (swept := points(evidence)):
        return {}
    return {
        factor: {swept[index][0]["point"][factor]: swept[index] for index in indices}
        for factor, indices in layout(evidence).factors.items()
    }


def mean_score(evidence: Evidence, point: list[Trial], metric: str) -> float:
    """Over the seeds. As coded, precision, recall and F1 are averaged over both classes."""
    return fmean(trial[f"macro_{metric}" if evidence.is_coded else metric] for trial in point)


def echo_columns(probe: Callable[[str], dict[str, Any]]) -> list[Column]:
    def steps(row: str) -> int | str | None:
        return (probe(row)["steps_to_forget"] or "never") if probe(row) else None

    return [
        Column("measured_radius", "Measured radius", lambda row: probe(row).get("measured_radius")),
        Column("steps_to_forget", "Steps to forget", steps),
        Column("memory_capacity", "Memory capacity", lambda row: probe(row).get("memory_capacity")),
    ]
