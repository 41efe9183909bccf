"""The example images of a dataset, and the solver's and each model's masks for them."""

import numpy as np

from echolevel.evaluation.metrics import Array
from echolevel.report.catalogue import MASKS_ALONE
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


def shows_images(evidence: Evidence) -> bool:
    return not evidence.settings.part.endswith(MASKS_ALONE)


def last_masks(evidence: Evidence, which: str) -> tuple[list[list[Array]], list[str]]:
    """A row for each example: the image, the solver's last mask and each model's. Then headings."""
    columns = [("image", example_images(evidence))] if shows_images(evidence) else []
    columns.append(("solver", solver_masks(evidence)[:, -1]))
    columns += [(model, model_masks(evidence, model, which)) for model in evidence.models]
    headings, pictures = zip(*columns, strict=True)
    return [list(row) for row in zip(*pictures, strict=True)], list(headings)
