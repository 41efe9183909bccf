"""Weighted logistic regression by Newton's method, for readouts fitted without back-propagation."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

LENGTHS = (0, 2, 1.4, 1, 0.6, 0.3, 0.1, 0.03, 0.01, 0.001)  # tried for each of Newton's steps


class Block(NamedTuple):
    """Up to a few thousand examples. Sums are single precision within a block, double across."""

    features: Floats  # (features, examples)
    labels: Floats  # (examples,), 0.0 or 1.0
    weights: Floats  # (examples,)


def sigmoid(logits: Floats) -> Floats:
    # The limits keep subnormal numbers, which are slow, out of later products.
    return 1 / (1 + np.exp(-np.maximum(np.minimum(logits, 25), -25)))


def cross_entropy(logits: Floats, labels: Floats) -> Floats:
    wrong = logits * (1 - 2 * labels)
    return np.maximum(wrong, 0) + np.log1p(np.exp(-np.abs(wrong)))


def fit_logistic(
    blocks: Callable[[], Iterable[Block]],
    start: Floats,
    prior: Doubles,
    ridge: float,
    tolerance: float = 0.02,
    steps: int = 25,
) -> tuple[Doubles, Doubles]:
    """Return the coefficients w, searched for from ``start``, and the examples' Hessian near them.

    Minimises the weighted cross-entropy of ``w @ features`` against the labels, plus
    ``ridge * |w|^2 / 2``, plus ``w' A w / 2 - b' w``, where ``prior`` is [A | b]: zeros, or what
    ``summarise`` made of earlier examples. Stops after a step that promised less than
    ``tolerance`` times the examples' loss. ``blocks`` is called for each pass over the examples,
    so their features need never be held all at once.
    """
    w, pull = start.astype(np.float64), prior[:, -1]
    stiffness = prior[:, :-1] + ridge * np.eye(len(w))
    for _ in range(steps):
        gradient, hessian, seen = stiffness @ w - pull, np.zeros_like(stiffness), []
        for features, labels, weights in blocks():
            logits = w.astype(np.float32) @ features
            chance = sigmoid(logits)
            gradient += features @ (weights * (chance - labels))
            scaled = features * np.sqrt(weights * chance * (1 - chance))
            hessian += scaled @ scaled.T
            seen.append((logits, labels, weights))
        # Rounding can leave the Hessian of nearly collinear features slightly indefinite.
        hessian[np.diag_indices(len(w))] *= 1 + 1e-6
        step = np.linalg.solve(hessian + stiffness, -gradient)

        # Logits are linear in w, so one more pass gives the loss at every length of the step.
        logits, labels, weights = map(np.concatenate, zip(*seen, strict=True))
        moves = np.concatenate([step.astype(np.float32) @ block.features for block in blocks()])
        errors = (cross_entropy(logits + length * moves, labels) for length in LENGTHS)
        losses = np.array([(weights * error).sum(dtype=np.float64) for error in errors])
        trials = w + np.outer(LENGTHS, step)
        objectives = losses + ((trials @ stiffness / 2 - pull) * trials).sum(1)
        best = objectives.argmin()
        w = trials[best]
        if not best or -gradient @ step < tolerance * (losses[best] + 1):
            break
    return w, hessian


def summarise(prior: Doubles, hessian: Doubles, w: Doubles, ridge: float) -> Doubles:
    """Return a ``prior`` that also stands in for the examples just fitted, with optimum w."""
    curvature = prior[:, :-1] + hessian
    return np.column_stack([curvature, curvature @ w + ridge * w])
