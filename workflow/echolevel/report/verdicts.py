"""From comparisons to a verdict on a claim."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from echolevel.report.statistics import (
    FEWEST_SEEDS,
    TAIL,
    Contrast,
    LogRatio,
    RangeDifference,
)

SMALLEST_DIFFERENCE = 0.01  # of a score between 0 and 1: one point
SMALLEST_RATIO = 1.1

RULE = (
    "A claim is split into comparisons that it says are positive. Each has a 95% interval that "
    f"covers seeds and test images, and needs {FEWEST_SEEDS} seeds of every trained model. An "
    f"estimate under {100 * SMALLEST_DIFFERENCE:g} point, or a ratio under {SMALLEST_RATIO:g}, "
    "does not count. A claim is supported if every interval lies above zero, which needs no "
    "correction, because all must hold at once. It is contradicted if any lies below zero after "
    "Bonferroni's correction for the claim's number of comparisons. Otherwise it is inconclusive. "
    "The evidence is the least favourable comparison on each dataset."
)


class Judged(NamedTuple):
    """What one finding shows."""

    #: 1 if it holds, -1 if its opposite holds, 0 if the data cannot tell, None if it is untested.
    sign: int | None
    text: str
    margin: float = 0  # the lower, the worse for the claim


class Fact(NamedTuple):
    """A finding that was observed, not estimated. ``sign`` is as in ``Judged``."""

    where: str
    text: str
    sign: int | None

    def judged(self, comparisons: int = 1) -> Judged:
        return Judged(self.sign, self.text)


class Comparison(NamedTuple):
    """The finding that a difference is above 0, or a ratio above 1."""

    where: str
    #: What is set against what, as in "IoU of cgru against cesn".
    what: str
    gap: Contrast | RangeDifference | LogRatio
    #: The smallest difference or ratio that counts, if not the usual one.
    smallest: float | None = None

    def judged(self, comparisons: int = 1) -> Judged:
        """``comparisons`` is the number of chances that its claim has of being contradicted."""
        if reason := self.gap.lacking():
            return Judged(None, f"{self.what}: {reason}")
        value, (low, high) = self.gap.value, self.gap.bounds()
        if isinstance(self.gap, LogRatio):
            least = math.log(self.smallest or SMALLEST_RATIO)
            shown = [f"{math.exp(min(x, 700)):.3g}" for x in (value, low, high)]
            size = f"{shown[0]} times as much"
        else:
            least = SMALLEST_DIFFERENCE if self.smallest is None else self.smallest
            shown = [f"{100 * x:+z.1f}" for x in (value, low, high)]
            size = f"{shown[0]} points"
        text = f"{self.what}: {size} (95% interval {shown[1]} to {shown[2]})"
        if low <= 0 <= high:
            return Judged(0, f"{text}, which could be chance", value)
        if abs(value) < least:
            return Judged(0, f"{text}, which is too small to count", value)
        if value < 0 and self.gap.bounds(TAIL / comparisons)[1] >= 0:
            return Judged(
                0, f"{text}, which could be chance among {comparisons} comparisons", value
            )
        return Judged(1 if value > 0 else -1, text, value)


Finding = Fact | Comparison


def not_tested(reason: str, where: str = "") -> Fact:
    """A finding that the study cannot give, such as one that belongs to another experiment."""
    return Fact(where, reason, None)


class Verdict(NamedTuple):
    word: str
    #: The least favourable finding in each place, or why the claim was not tested.
    evidence: str


#: A claim gets the first of these that any of its findings has.
WORDS = {-1: "contradicted", None: "not tested", 0: "inconclusive", 1: "supported"}


def verdict(findings: Iterable[Finding]) -> Verdict:
    """The verdict on a claim that says that all the ``findings`` hold. See ``RULE``."""
    findings = list(findings) or [not_tested("the study has none of the results that it needs")]
    comparisons = sum(isinstance(f, Comparison) and not f.gap.lacking() for f in findings)
    places: dict[str, list[Judged]] = {}
    for finding in findings:
        places.setdefault(finding.where, []).append(finding.judged(comparisons))

    def order(judged: Judged) -> tuple[int, float]:
        return list(WORDS).index(judged.sign), judged.margin

    worst = {place: min(judged, key=order) for place, judged in places.items()}
    texts = [f"{place}: {j.text}" if place else j.text for place, j in worst.items()]
    return Verdict(WORDS[min(worst.values(), key=order).sign], "; ".join(texts))
