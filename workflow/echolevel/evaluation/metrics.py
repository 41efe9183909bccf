"""Eqs 45 to 48, from confusion counts whose last axis is TP, FP, FN, TN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

METRICS = ("iou", "precision", "recall", "f1")
MACRO_METRICS = ("macro_precision", "macro_recall", "macro_f1")
THRESHOLDS = np.arange(1, 20) / 20
HORIZON = 10  # steps, of the scores ahead


def frame_score(counts: Array, metric: str) -> Array:
    """A foreground score for each frame. Where it is 0/0, it is 1 if both masks are empty.

    A macro score is the mean of the foreground's and the background's.
    """
    if metric in MACRO_METRICS:
        metric = metric.removeprefix("macro_")
        return (frame_score(counts, metric) + frame_score(counts[..., ::-1], metric)) / 2
    tp, fp, fn, _ = np.moveaxis(counts.astype(np.float64), -1, 0)
    total = tp + {"iou": fp + fn, "precision": fp, "recall": fn, "f1": (fp + fn) / 2}[metric]
    return np.where(tp + fp + fn == 0, 1.0, tp / np.maximum(total, 0.5))


def boundary_f1(counts: Array) -> Array:
    """Each frame's score, from ``boundary.boundary_counts``. Without any boundary, it is 1."""
    precision, recall = np.moveaxis(counts[..., :2] / np.maximum(counts[..., 2:], 1), -1, 0)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return np.where(counts.any(-1), f1, 1.0)


def mean_scores(counts: Array) -> dict[str, float]:
    return {metric: float(frame_score(counts, metric).mean()) for metric in METRICS + MACRO_METRICS}


def wrong_pixels(counts: Array) -> Array:
    return counts[..., 1].astype(np.int64) + counts[..., 2]
