"""What each of the thesis's claims implies for a study's results, as findings."""

from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise, product
from statistics import fmean

import numpy as np

from echolevel.config.design import CODED, base_name
from echolevel.report.evidence import Evidence
from echolevel.report.printed import printed_iou
from echolevel.report.reservoirs import forgets, iou_of, layout, lines, points, printed_trials
from echolevel.report.statistics import (
    LogRatio,
    RangeDifference,
    difference,
    difference_of_means,
    difference_within,
)
from echolevel.report.verdicts import Comparison, Fact, Finding, not_tested

Findings = Iterator[Finding]

GATED, RNNS = ("cgru", "clstm"), ("crnn", "clstm", "cgru")
OTHERS = (*RNNS, "cnn3d")
FIVE = ("cesn", *OTHERS)
WORDS = {
    "iou": "IoU",
    "rollout_iou": "roll-out IoU",
    "start_bias": "lean toward the checkerboard",
    "swapped_iou": "IoU with swapped images",
    "macro_precision": "precision",
    "macro_recall": "recall",
    "macro_f1": "F1",
}
#: How much more the CRNN's gradient must spike than a gated network's, to count as unstable.
UNSTABLE = 2


def _having(evidence: Evidence, *models: str) -> list[str]:
    """The datasets on which all the models were tested."""
    return [d for d in evidence.datasets if all(evidence.names("scores", d, m) for m in models)]


def _gap(evidence: Evidence, dataset: str, better: str, worse: str, measure: str) -> Comparison:
    high, low = (evidence.measure(dataset, model, measure) for model in (better, worse))
    what = f"{WORDS.get(measure, measure)} of {better} against {worse}"
    return Comparison(base_name(dataset), what, difference(high, low))


def beats(
    better: Iterable[str], worse: Iterable[str], measure: str, evidence: Evidence
) -> Findings:
    for dataset in _having(evidence, *better, *worse):
        for pair in product(better, worse):
            yield _gap(evidence, dataset, *pair, measure)


def beats_noise(models: Iterable[str], constant: str, evidence: Evidence) -> Findings:
    """Where a constant mask beats white noise too, doing so is evidence only if it beats both."""
    for dataset in _having(evidence, *models, "white_noise", constant):
        trivial = _gap(evidence, dataset, constant, "white_noise", "iou").judged().sign == 1
        for model in models:
            yield _gap(evidence, dataset, model, "white_noise", "iou")
            above = _gap(evidence, dataset, model, constant, "iou").judged()
            if trivial and above.sign in (0, -1):
                text = f"no evidence, as {constant} passes this test too. {above.text}"
                yield Fact(base_name(dataset), text, 0)


def ranking(dataset: str, evidence: Evidence) -> Findings:
    printed = printed_iou(dataset)
    order = sorted(FIVE, key=printed.__getitem__, reverse=True)
    if dataset + CODED in _having(evidence, *order):
        for pair in combinations(order, 2):
            yield _gap(evidence, dataset + CODED, *pair, "iou")


def exceeds(higher: str, lower: str, evidence: Evidence) -> Findings:
    """One measure against another, for each of the five."""
    for dataset, model in product(_having(evidence, *FIVE), FIVE):
        high, low = (evidence.measure(dataset, model, name) for name in (higher, lower))
        what = f"{WORDS[higher]} of {model} against its {WORDS[lower]}"
        yield Comparison(base_name(dataset), what, difference_within(high, low))


def cheaper(with_search: bool, evidence: Evidence) -> Findings:
    for dataset in _having(evidence, "cesn", *RNNS):
        timings = {model: evidence.json("train_time", dataset, model) for model in ("cesn", *RNNS)}
        # The CPU mostly waits for a GPU, so there the clock is the cost.
        on_cpu = all(timing["device"] == "cpu" for seeds in timings.values() for timing in seeds)
        key, word = ("cpu_seconds", "CPU time") if on_cpu else ("seconds", "time")
        seconds = {model: [timing[key] for timing in seeds] for model, seeds in timings.items()}
        if with_search:
            if not (parts := evidence.json("trials_time", dataset, "search-cesn")):
                yield not_tested("the CESN had no search", dataset)
                continue
            seconds["cesn"] = [own + sum(part[key] for part in parts) for own in seconds["cesn"]]
        for model in RNNS:
            ratio = LogRatio(seconds[model], seconds["cesn"])
            yield Comparison(dataset, f"{word} of {model} against cesn", ratio)


def unstable(evidence: Evidence) -> Findings:
    def spikes(dataset: str, model: str) -> list[float]:
        """For each seed, the largest gradient norm after the first epoch over the usual one."""
        histories = (h[min(1, len(h) - 1) :] for h in evidence.histories(dataset, model))
        return [h["gradient_peak"].max() / np.median(h["gradient_norm"]) for h in histories]

    for dataset in _having(evidence, *RNNS):
        trainings = [s.training for m in RNNS for s in evidence.saved_settings(dataset, m)]
        if {(t.optimiser, t.learning_rate, t.clip) for t in trainings} != {("sgd", 0.1, None)}:
            yield not_tested("it needs SGD at rate 0.1 without clipping", base_name(dataset))
            continue
        for model in GATED:
            ratio = LogRatio(spikes(dataset, "crnn"), spikes(dataset, model))
            what = f"gradient spikes of crnn against {model}"
            yield Comparison(base_name(dataset), what, ratio, UNSTABLE)


def more_images(evidence: Evidence) -> Findings:
    shares = {
        variant["training"]["share"]: name
        for name, variant in evidence.ablations().items()
        if list(variant) == ["training"]
        and variant["training"].keys() - {"equal_passes"} == {"share"}
    }
    if (plan := evidence.settings.ablations) is None:
        return
    for pair in pairwise([plan.model, *(shares[share] for share in sorted(shares, reverse=True))]):
        seeds = (evidence.saved_settings(plan.dataset, model) for model in pair)
        more, fewer = (fmean(settings.passes or 0 for settings in own) for own in seeds)
        if abs(more - fewer) > 0.25 * more:
            reason = f"it needs equal passes, and {pair[0]} made {more:.3g}, {pair[1]} {fewer:.3g}"
            yield not_tested(reason, plan.dataset)
        else:
            yield _gap(evidence, plan.dataset, *pair, "iou")


def memory_matters(evidence: Evidence) -> Findings:
    for name, variant in evidence.ablations().items():
        if (plan := evidence.settings.ablations) and variant == {"memory": False}:
            yield _gap(evidence, plan.dataset, plan.model, name, "iou")


def never_forgets(evidence: Evidence) -> Findings:
    for dataset, trial in printed_trials(evidence).items():
        if "distance" not in (trial["echo"] or {}):
            continue
        steps, distance = trial["echo"]["steps_to_forget"], trial["echo"]["distance"]
        if steps is not None:
            yield Fact(dataset, f"the printed reservoir forgets its start in {steps} steps", -1)
        else:  # a slow leak may only need more steps than the test has
            text = f"{distance[-1]:.2g} of the distance is left after {len(distance) - 1} steps"
            yield Fact(dataset, text, int(forgets(trial) is False))


def _swept(evidence: Evidence) -> str:
    return base_name(layout(evidence).key.split("/")[1])


def forgetting_helps(evidence: Evidence) -> Findings:
    if not (swept := points(evidence)):
        return
    forget, keep = (
        [iou_of(point) for point in swept if all(forgets(trial) is side for trial in point)]
        for side in (True, False)
    )
    if forget and keep:
        what = f"IoU of {len(forget)} reservoirs that forget against {len(keep)} that do not"
        yield Comparison(_swept(evidence), what, difference_of_means(forget, keep))
    else:
        yield not_tested("it needs reservoirs that forget and some that do not", _swept(evidence))


def _step(evidence: Evidence, factor: str, better: float, worse: float) -> Finding:
    high, low = (iou_of(lines(evidence)[factor][value]) for value in (better, worse))
    what = f"IoU at {factor} {better:g} against {factor} {worse:g}"
    return Comparison(_swept(evidence), what, difference(high, low))


def trend(factor: str, rises: bool, evidence: Evidence) -> Findings:
    if len(values := sorted(lines(evidence).get(factor, ()), reverse=rises)) > 1:
        yield _step(evidence, factor, values[0], values[-1])


def leak_peak(evidence: Evidence) -> Findings:
    values = sorted(lines(evidence).get("leak", ()))
    if near := [value for value in values[1:-1] if 0.25 <= value <= 0.55]:
        for end in (values[0], values[-1]):
            yield _step(evidence, "leak", min(near, key=lambda value: abs(value - 0.4)), end)


def falls_above_one(evidence: Evidence) -> Findings:
    values = sorted(lines(evidence).get("radius", ()))
    if values and values[0] <= 1 < values[-1]:
        yield _step(evidence, "radius", max(value for value in values if value <= 1), values[-1])


def what_matters(evidence: Evidence) -> Findings:
    swept = {
        f: [*map(iou_of, line.values())] for f, line in lines(evidence).items() if len(line) > 1
    }
    if {"leak", "radius", "units", "sparsity"} <= swept.keys():
        for more, less in product(("leak", "radius"), ("units", "sparsity")):
            what = f"range of IoU over {more} against that over {less}"
            yield Comparison(_swept(evidence), what, RangeDifference(swept[more], swept[less]))
