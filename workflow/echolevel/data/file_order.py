"""Dealing images to the splits in the order of their names, as the thesis's code does."""

import numpy as np

from echolevel.data.splits import SPLITS, Indices, deal
from echolevel.errors import UserError


def split_in_order(family: Indices, shares: dict[str, float]) -> dict[str, Indices]:
    """Cut the images into three runs. A whole family goes where its first member stands."""
    _, firsts, number = np.unique(family, return_index=True, return_inverse=True)
    if len(firsts) < len(SPLITS):
        raise UserError(
            f"too few images to split in file order: {len(firsts)} of the {len(family)} are "
            "independent (duplicates and groups count as one), and three are needed"
        )
    rank = firsts.argsort().argsort()
    side = deal(np.bincount(number), shares, rank)[number]
    order = np.argsort(rank[number], kind="stable")
    return {name: order[side[order] == index] for index, name in enumerate(SPLITS)}
