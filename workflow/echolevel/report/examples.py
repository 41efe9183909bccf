"""The example images of a dataset, and the solver's and each model's masks for them."""

import numpy as np

from echolevel.evaluation.metrics import Array
from echolevel.report.evidence import Evidence


def _unpacked(packed: Array) -> Array:
    """Square masks, as 0 and 255."""
    return np.unpackbits(packed, axis=-1, count=packed.shape[-2]) * np.uint8(255)


def example_images(evidence: Evidence) -> Array:
    return evidence.arrays("examples", evidence.dataset)[0]["example_images"]


def solver_masks(evidence: Evidence) -> Array:
    """(examples, steps + 1, size, size)"""
    return _unpacked(evidence.arrays("examples", evidence.dataset)[0]["example_truth"])


def model_masks(evidence: Evidence, model: str, which: str) -> Array:
    """The first seed's ``next_step``, ``last`` or ``evolution``; see evaluation/summary.py."""
    return _unpacked(evidence.arrays("shown", evidence.dataset, model)[0][which])


def last_masks(evidence: Evidence, which: str) -> tuple[list[list[Array]], list[str]]:
    """A row for each example: the image, the solver's last mask and each model's. Then headings."""
    images = example_images(evidence)
    columns = [images, solver_masks(evidence)[:, -1]]
    columns += [model_masks(evidence, model, which)[: len(images)] for model in evidence.models]
    return [list(row) for row in zip(*columns, strict=True)], ["image", "solver", *evidence.models]
