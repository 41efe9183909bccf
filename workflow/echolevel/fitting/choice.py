"""Fitting one kind of segmenter, or trying each on held-back images and fitting the best."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import compress

import numpy as np

from echolevel.config.fitting import KINDS, FittedSettings, View
from echolevel.data.augment import to_bytes
from echolevel.data.folders import group_of
from echolevel.data.labelled import Example
from echolevel.data.reader import grey, resize, stretch
from echolevel.data.splits import families
from echolevel.fitting.budget import Budget
from echolevel.fitting.saved import FORMAT, Fitted
from echolevel.fitting.scoring import excerpt, mean_iou
from echolevel.fitting.view import choose_view

#: Shares of the budget: each kind's trial, a lone kind's trial, and the last fit.
TRIAL = dict(otsu=0.02, solver=0.02, forest=0.06, fitted_esn=0.06, unet=0.15, fitted_rls=0.15)
ONLY_TRIAL, LAST = 0.25, 0.5
#: Only the networks go on improving after their trials. This share of their error is forgiven.
NETWORKS, TO_COME = ("unet", "fitted_rls"), 0.12
UNTRIED = "fitted_rls"  # the kind where no image can be kept back
HELD_SHARE, MOST_HELD, HELD_SIDE = 0.25, 12, 384
MOST_PIXELS = 400_000_000  # of all the examples, which are held in memory


def within_memory(examples: Iterable[Example]) -> list[Example]:
    """The first examples, up to the limit."""
    taken, pixels = [], 0
    for example in examples:
        if (pixels := pixels + example.pixels.shape[0] * example.pixels.shape[1]) > MOST_PIXELS:
            break
        taken.append(example)
    return taken


def teaches(examples: Sequence[Example]) -> bool:
    """Whether the masks show both some object and some ground."""
    return any(e.mask.any() for e in examples) and not all(
        (e.mask | e.void).all() for e in examples
    )


def fit_kind(
    kind: str, examples: Sequence[Example], view: View, budget: Budget, seed: int
) -> Fitted:
    weights = import_module(KINDS[kind]).fit(examples, view, budget, seed)
    names = [example.name for example in examples]
    return Fitted(
        FittedSettings(format=FORMAT, fitted=kind, view=view, seed=seed, images=names), weights
    )


def hold_back(
    examples: Sequence[Example], group_by: str | None
) -> tuple[list[Example], list[Example]]:
    """The examples to learn from, and the last quarter to score on. Copies stay together."""
    small = [to_bytes(resize(stretch(grey(example.pixels)), 64, 64)) for example in examples]
    family = families(np.array(small), [group_of(example.name, group_by) for example in examples])
    wanted, held = (
        min(MOST_HELD, max(1, round(HELD_SHARE * len(examples)))),
        np.zeros(len(family), bool),
    )

    def chosen(flags: np.ndarray) -> list[Example]:
        return list(compress(examples, flags))

    for number in dict.fromkeys(family[::-1]):
        more = held | (family == number)
        if held.sum() < wanted and more.mean() <= 0.5 and teaches(chosen(~more)):
            held = more
    return chosen(~held), chosen(held)[:MOST_HELD]


def promise(kind: str, iou: float) -> float:
    """The IoU to expect of the last fit, from that of the trial."""
    return iou + (1 - iou) * TO_COME * (kind in NETWORKS)


def choose_and_fit(
    examples: Sequence[Example],
    kinds: Sequence[str],
    budget: Budget,
    seed: int,
    group_by: str | None = None,
    report: Callable[[str, float, int], None] = lambda kind, iou, held: None,
) -> Fitted:
    """The best of ``kinds``, fitted on all the examples. ``report`` is told each one's score."""
    view, scores = choose_view(examples), {}
    learnt, held = hold_back(examples, group_by)
    shown = [excerpt(example, view, HELD_SIDE) for example in held]
    for kind in kinds if held else []:
        share = TRIAL[kind] if len(kinds) > 1 else ONLY_TRIAL
        trial = fit_kind(kind, learnt, view, budget.part(share), seed)
        scores[kind] = round(mean_iou(trial.predictor(), shown), 4)
        report(kind, scores[kind], len(held))
    best = max(
        scores,
        key=lambda kind: promise(kind, scores[kind]),
        default=UNTRIED if UNTRIED in kinds else kinds[0],
    )
    fitted = fit_kind(best, examples, view, budget.part(LAST), seed)
    fitted.settings.held_back, fitted.settings.held_back_iou = [e.name for e in held], scores
    return fitted
