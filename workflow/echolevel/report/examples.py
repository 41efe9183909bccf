"""The example images that a score file keeps, and their masks."""

import numpy as np

from echolevel.evaluation.metrics import Array
from echolevel.report.evidence import Evidence


def example_images(evidence: Evidence, model: str) -> Array:
    return evidence.counts(evidence.dataset, model, "example_images")[0]


def example_masks(evidence: Evidence, model: str, which: str) -> Array:
    """(examples, steps, size, size), 0 or 255, from the first seed: truth, next_step or rollout."""
    packed = evidence.counts(evidence.dataset, model, f"example_{which}")[0]
    return np.unpackbits(packed, axis=-1, count=packed.shape[-2]) * np.uint8(255)


def last_masks(evidence: Evidence, which: str) -> tuple[list[list[Array]], list[str]]:
    """A row for each example: the image, the solver's last mask and each model's. Then headings."""
    first = next(iter(evidence.models))
    columns = [example_images(evidence, first), example_masks(evidence, first, "truth")[:, -1]]
    columns += [example_masks(evidence, model, which)[:, -1] for model in evidence.models]
    return [list(row) for row in zip(*columns, strict=True)], ["image", "solver", *evidence.models]
