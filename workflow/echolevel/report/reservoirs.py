"""What the tables, figures and claims about reservoirs have in common."""

from collections.abc import Callable
from typing import Any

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


def iou_of(trial: Trial) -> Measure:
    return Measure.mean_of(trial["image_iou"])


def layout(evidence: Evidence) -> SweepLayout:
    assert evidence.settings.sweep is not None  # a report on a sweep is made only if there is one
    return evidence.settings.sweep


def lines(evidence: Evidence) -> dict[str, dict[Any, Trial]]:
    """Each factor of the job's sweep: its trials by value. Empty if there is no sweep."""
    sweep = evidence.settings.sweep
    if sweep is None or not (trials := evidence.trials(sweep.key)):
        return {}
    return {
        factor: {trials[index]["point"][factor]: trials[index] for index in indices}
        for factor, indices in sweep.factors.items()
    }


def echo_columns(probe: Callable[[str], dict[str, Any]]) -> list[Column]:
    def steps(row: str) -> int | str | None:
        return (probe(row)["steps_to_forget"] or "never") if probe(row) else None

    return [
        Column("measured_radius", "Measured radius", lambda row: probe(row).get("measured_radius")),
        Column("steps_to_forget", "Steps to forget", steps),
        Column("memory_capacity", "Memory capacity", lambda row: probe(row).get("memory_capacity")),
    ]
