"""A report job's inputs, with a note of which ones a computation has read."""

import csv
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from echolevel.evaluation.metrics import METRICS, Array, frame_score, wrong_pixels
from echolevel.evaluation.scorefile import read_scores
from echolevel.files import read_json
from echolevel.report.statistics import Measure


def _history(path: Path) -> dict[str, Array]:
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return {key: np.array([float(row[key] or "nan") for row in rows]) for key in rows[0]}


def _array(path: Path, name: str) -> Array:
    return read_scores(path, name)[0]


def _per_image(path: Path, name: str) -> tuple[Array, Array]:
    """Each test image's numerator and denominator of a measure."""
    if name == "skill":
        counts, changed = read_scores(path, "next_step", "changed")
        copy_errors = changed.sum(1, dtype=np.int64)
        return copy_errors - wrong_pixels(counts).sum(1), copy_errors
    if name in METRICS:
        values = frame_score(_array(path, "next_step"), name).mean(1)
    elif name == "rollout_iou":
        values = frame_score(_array(path, "rollout")[:, -1], "iou")
    else:  # the share of predicted pixels that are as in M_0
        counts, same = read_scores(path, "next_step", "like_start")
        values = same.mean(1) / counts[0, 0].sum()
    return values, np.ones_like(values)


class Evidence:
    """Inputs are named ``kind/dataset/model/seed``; asking for a prefix gets all beneath it."""

    def __init__(self, settings: dict[str, Any], inputs: dict[str, Path]) -> None:
        self.settings, self.inputs = settings, inputs
        self.dataset: str = settings["dataset"]
        #: Each model's group: thesis, further or baseline.
        self.models: dict[str, str] = dict(settings.get("models", []))
        self.read: set[str] = set()
        self._load = cache(lambda reader, name, *more: reader(inputs[name], *more))

    def names(self, *parts: str) -> list[str]:
        head = "/".join(parts) + "/"
        return [name for name in self.inputs if (name + "/").startswith(head)]

    def _each(self, parts: tuple[str, ...], reader: Callable[..., Any], *more: str) -> list[Any]:
        self.read.update(names := self.names(*parts))
        return [self._load(reader, name, *more) for name in names]

    def json(self, *parts: str) -> list[Any]:
        return self._each(parts, read_json)

    def arrays(self, *parts: str) -> list[dict[str, Array]]:
        return self._each(parts, lambda path: dict(np.load(path)))

    def histories(self, dataset: str, model: str) -> list[dict[str, Array]]:
        return self._each(("history", dataset, model), _history)

    def counts(self, dataset: str, model: str, name: str) -> list[Array]:
        """One array of the score file, for each seed."""
        return self._each(("scores", dataset, model), _array, name)

    def measure(self, dataset: str, model: str, name: str) -> Measure:
        tops, bottoms = zip(*self._each(("scores", dataset, model), _per_image, name), strict=True)
        return Measure(np.array(tops), bottoms[0])

    def trials(self, key: str) -> list[dict[str, Any]]:
        return [trial for part in self.json(key) for trial in part]

    def across_seeds(self, dataset: str, model: str, pick: Callable[[Any], Any]) -> Any:
        """Something from the trained models' settings: once if the seeds agree, else each."""
        values = [pick(settings) for settings in self.json("settings", dataset, model)]
        if not values or values.count(values[0]) == len(values):
            return values[0] if values else None
        return ", ".join(map(str, values))
