"""Dealing images to the splits in the order of their names, as the thesis's code does."""

import numpy as np

from echolevel.data.splits import SPLITS, Indices
from echolevel.errors import UserError


def split_in_order(family: Indices, shares: dict[str, float]) -> dict[str, Indices]:
    """Cut the images into three runs. A whole family goes where its first member stands."""
    _, firsts, number = np.unique(family, return_index=True, return_inverse=True)
    order = np.argsort(firsts[number], kind="stable")
    # A cut may fall only between two families, and must leave one for each split.
    cuts = np.flatnonzero(np.diff(family[order])) + 1
    if len(cuts) < 2:
        raise UserError(
            f"too few images to split in file order: {len(firsts)} of the {len(family)} are "
            "independent (duplicates and groups count as one), and three are needed"
        )
    train, validation = np.cumsum([shares["train"], shares["validation"]]) * len(family)
    first = np.abs(cuts[:-1] - train).argmin()
    second = first + 1 + np.abs(cuts[first + 1 :] - validation).argmin()
    return dict(zip(SPLITS, np.split(order, cuts[[first, second]]), strict=True))
