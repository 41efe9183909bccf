"""The thesis's claims, each as what it implies for a study's results."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations, pairwise, product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from echolevel.evaluation.metrics import Array
from echolevel.report.evidence import Evidence
from echolevel.report.printed import printed_iou
from echolevel.report.reservoirs import iou_of, layout, lines
from echolevel.report.verdicts import Finding, exceeds, positive

Findings = Iterator[Finding]

GATED, RNNS = ("cgru", "clstm"), ("crnn", "clstm", "cgru")
OTHERS = (*RNNS, "cnn3d")
WORDS = {"iou": "IoU", "rollout_iou": "roll-out IoU", "like_start": "likeness to the start"}


def _having(evidence: Evidence, *models: str) -> list[str]:
    """The datasets on which all the models were tested."""
    return [
        d for d in evidence.datasets if all(evidence.names("scores", d, model) for model in models)
    ]


def _gap(evidence: Evidence, dataset: str, better: str, worse: str, measure: str) -> Finding:
    high, low = (evidence.measure(dataset, model, measure).draws() for model in (better, worse))
    return positive(dataset, f"{WORDS.get(measure, measure)}, {better} - {worse}", high - low)


def beats(
    better: Iterable[str], worse: Iterable[str], measure: str, evidence: Evidence
) -> Findings:
    for dataset in _having(evidence, *better, *worse):
        for pair in product(better, worse):
            yield _gap(evidence, dataset, *pair, measure)


def ranking(dataset: str, evidence: Evidence) -> Findings:
    printed = printed_iou(dataset)
    order = sorted(printed, key=printed.__getitem__, reverse=True)
    if dataset in _having(evidence, *order):
        for pair in combinations(order, 2):
            yield _gap(evidence, dataset, *pair, "iou")


def cheaper(with_search: bool, evidence: Evidence) -> Findings:
    for dataset in _having(evidence, "cesn", *RNNS):
        seconds = {
            model: fmean(
                timing["seconds"] for timing in evidence.json("train_time", dataset, model)
            )
            for model in ("cesn", *RNNS)
        }
        if with_search:
            if not (parts := evidence.json("trials_time", dataset, "search-cesn")):
                return
            seconds["cesn"] += sum(part["seconds"] for part in parts)
        for model in RNNS:
            ratio = seconds[model] / seconds["cesn"]
            yield exceeds(dataset, f"time, {model} / cesn", ratio, 0.9, 1.1)


def never_forgets(evidence: Evidence) -> Findings:
    for dataset in _having(evidence, "cesn"):
        for probe in filter(None, evidence.json("echo", dataset, "cesn")):
            steps, distance = probe["steps_to_forget"], probe["distance"]
            if steps is not None:
                yield Finding(dataset, f"forgets its start in {steps} steps", -1, steps)
            else:  # a slow leak may only need more steps than the test has
                stuck = distance[-1] > 0.9 * distance[len(distance) // 2]
                text = f"{distance[-1]:.2g} of the distance is left after {len(distance) - 1} steps"
                yield Finding(dataset, text, int(stuck), distance[-1])


def _swept(evidence: Evidence, what: str, draws: Array) -> Finding:
    return positive(layout(evidence).key.split("/")[1], what, draws)


def forgetting_helps(evidence: Evidence) -> Findings:
    sweep = evidence.settings.sweep
    trials = [trial for trial in evidence.trials(sweep.key) if trial["echo"]] if sweep else []
    forget, keep = (
        [iou_of(t).draws() for t in trials if (t["echo"]["steps_to_forget"] is None) == stuck]
        for stuck in (False, True)
    )
    if forget and keep:
        what = f"IoU, {len(forget)} reservoirs that forget - {len(keep)} that do not"
        yield _swept(evidence, what, np.mean(forget, 0) - np.mean(keep, 0))


def recall_exceeds_precision(evidence: Evidence) -> Findings:
    for dataset, model in product(_having(evidence, "cesn", *OTHERS), ("cesn", *OTHERS)):
        high, low = (evidence.measure(dataset, model, m).draws() for m in ("recall", "precision"))
        yield positive(dataset, f"{model}, recall - precision", high - low)


def unstable(evidence: Evidence) -> Findings:
    def spikes(dataset: str, model: str) -> float:
        ratios = []
        for history in evidence.histories(dataset, model):
            later = slice(min(1, len(history["epoch"]) - 1), None)
            ratio = history["gradient_peak"][later].max() / np.median(
                history["gradient_norm"][later]
            )
            ratios.append(float(ratio) if np.isfinite(ratio) else np.inf)
        return fmean(ratios)

    for dataset in _having(evidence, *RNNS):
        ratio = spikes(dataset, "crnn") / max(spikes(dataset, model) for model in GATED)
        yield exceeds(dataset, "instability, crnn / gated", ratio, 1, 2)


def _variants(evidence: Evidence) -> dict[str, dict[str, Any]]:
    """The ablations that were tested, each with what it changes."""
    if (plan := evidence.settings.ablations) is None:
        return {}
    named = {f"{plan.model}+{name}": variant for name, variant in plan.variants.items()}
    return {k: v.model_dump(exclude_unset=True) for k, v in named.items() if k in evidence.models}


def more_images(evidence: Evidence) -> Findings:
    shares = {
        variant["training"]["share"]: name
        for name, variant in _variants(evidence).items()
        if list(variant) == ["training"] and list(variant["training"]) == ["share"]
    }
    if plan := evidence.settings.ablations:
        order = [plan.model, *(shares[share] for share in sorted(shares, reverse=True))]
        for pair in pairwise(order):
            yield _gap(evidence, plan.dataset, *pair, "iou")


def memory_matters(evidence: Evidence) -> Findings:
    for name, variant in _variants(evidence).items():
        if (plan := evidence.settings.ablations) and variant == {"memory": False}:
            yield _gap(evidence, plan.dataset, plan.model, name, "iou")


def _step(evidence: Evidence, factor: str, better: float, worse: float) -> Finding:
    high, low = (iou_of(lines(evidence)[factor][value]).draws() for value in (better, worse))
    return _swept(evidence, f"IoU, {factor} {better:g} - {factor} {worse:g}", high - low)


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
    swept = {factor: line for factor, line in lines(evidence).items() if len(line) > 1}
    if {"leak", "radius", "units", "sparsity"} <= swept.keys():
        span = {f: np.ptp([iou_of(t).draws() for t in swept[f].values()], axis=0) for f in swept}
        for more, less in product(("leak", "radius"), ("units", "sparsity")):
            yield _swept(
                evidence, f"range of IoU, over {more} - over {less}", span[more] - span[less]
            )


class Claim(NamedTuple):
    statement: str
    test: Callable[[Evidence], Findings]
    from_sweep: bool = False


CESN, LOCAL, NOISE = ["cesn"], ["local_esn"], ["white_noise"]

CLAIMS = {
    "1a": Claim("Hypothesis 1: the CESN beats white noise", partial(beats, CESN, NOISE, "iou")),
    "1b": Claim(
        "Hypothesis 1: the CESN beats copying the mask", partial(beats, CESN, ["copy"], "skill")
    ),
    "2a": Claim("Hypothesis 2a: the CESN trains faster than the RNNs", partial(cheaper, False)),
    "2b": Claim("Hypothesis 2a: it does so with its search counted", partial(cheaper, True)),
    "3a": Claim("Hypothesis 2b: the chosen reservoirs lack the echo state property", never_forgets),
    "3b": Claim("Hypothesis 2b: reservoirs that lack it score lower", forgetting_helps, True),
    "4": Claim(
        "CGRU and CLSTM are the best two on every dataset",
        partial(beats, GATED, ["cesn", "crnn", "cnn3d"], "iou"),
    ),
    "5a": Claim("The CESN is last on every dataset", partial(beats, OTHERS, CESN, "iou")),
    "5b": Claim("The other four beat white noise", partial(beats, OTHERS, NOISE, "iou")),
    "6a": Claim("The ranking of Table 3", partial(ranking, "wsd")),
    "6b": Claim("The ranking of Table 5", partial(ranking, "bsd")),
    "6c": Claim("The ranking of Table 7", partial(ranking, "cifar10")),
    "6d": Claim("The ranking of Table 9", partial(ranking, "cifar100")),
    "7": Claim("More training images raise IoU", more_images),
    "8": Claim("Recall exceeds precision for every model", recall_exceeds_precision),
    "9": Claim("The CRNN's gradients are unstable", unstable),
    "10a": Claim("IoU rises with the reservoir's size", partial(trend, "units", True), True),
    "10b": Claim("IoU falls with sparsity", partial(trend, "sparsity", False), True),
    "10c": Claim("IoU peaks near a leak of 0.4", leak_peak, True),
    "10d": Claim("IoU falls above radius 1", falls_above_one, True),
    "11": Claim("Leak and radius matter more than size and sparsity", what_matters, True),
    "12": Claim(
        "The CESN keeps more of the checkerboard than the others",
        partial(beats, CESN, OTHERS, "like_start"),
    ),
    "13": Claim("Resetting the state at each step lowers the score", memory_matters),
    "L1": Claim(
        "A local reservoir beats copying the mask", partial(beats, LOCAL, ["copy"], "skill")
    ),
    "L2": Claim(
        "On its own, it segments more like the solver than a threshold does",
        partial(beats, LOCAL, ["threshold"], "rollout_iou"),
    ),
}
