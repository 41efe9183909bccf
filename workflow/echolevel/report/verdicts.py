"""From comparisons to a verdict."""

from typing import NamedTuple

from echolevel.evaluation.metrics import Array
from echolevel.report.formats import percent
from echolevel.report.statistics import interval


class Finding(NamedTuple):
    """One thing that a claim implies."""

    where: str
    text: str
    sign: int  # 1 if it holds, -1 if its opposite holds, 0 if the data cannot tell
    margin: float  # the lower, the worse for the claim


def positive(where: str, what: str, draws: Array) -> Finding:
    """The finding that a paired difference is above zero."""
    found = interval(draws)
    sign = (found.low > 0) - (found.high < 0)
    return Finding(where, f"{what} = {percent(found, 2)}", sign, found.value)


def exceeds(where: str, what: str, ratio: float, below: float, above: float) -> Finding:
    """The finding that a ratio is large: it fails under ``below`` and holds over ``above``."""
    return Finding(where, f"{what} = {ratio:.2f}", (ratio > above) - (ratio < below), ratio)


def verdict(findings: list[Finding]) -> str:
    if not findings:
        return "not tested"
    return {-1: "contradicted", 0: "inconclusive", 1: "supported"}[min(f.sign for f in findings)]


def deciding(findings: list[Finding]) -> str | None:
    places = dict.fromkeys(finding.where for finding in findings)
    worst = [
        min((f for f in findings if f.where == place), key=lambda f: (f.sign, f.margin))
        for place in places
    ]
    return "; ".join(f"{finding.where}: {finding.text}" for finding in worst) or None
