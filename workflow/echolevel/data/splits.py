"""Choosing images, and dealing them to training, validation and test."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from echolevel.errors import UserError

Indices = NDArray[np.intp]

SPLITS = ("train", "validation", "test")
THUMBNAIL = 16
ALIKE = 0.998  # thumbnails that correlate this well show one picture, saved or scaled differently


def balanced_sample(labels: Indices, count: int, random: np.random.Generator) -> Indices:
    """Take ``count`` indices, the labels taking turns."""
    order = random.permutation(len(labels))
    turn = np.empty(len(labels), np.intp)
    for label in np.unique(labels):
        members = labels[order] == label
        turn[members] = np.arange(members.sum())
    return np.sort(order[np.argsort(turn, kind="stable")[:count]])


def families(images: NDArray[np.uint8], groups: list[str]) -> Indices:
    """Number the images so that duplicates, and members of a group, share a number."""
    count, size = images.shape[:2]
    edges = np.arange(THUMBNAIL) * size // THUMBNAIL
    means = np.searchsorted(edges, np.arange(size), "right") - 1 == np.arange(THUMBNAIL)[:, None]
    means = (means / means.sum(1, keepdims=True)).astype(np.float32)
    small = np.concatenate([means @ images[i : i + 1024] @ means.T for i in range(0, count, 1024)])
    small = small.reshape(count, -1)
    small -= small.mean(1, keepdims=True)
    small /= np.maximum(np.linalg.norm(small, axis=1, keepdims=True), 1e-6)

    pairs = []
    for keys in (groups, [image.tobytes() for image in images]):
        first: dict[object, int] = {}
        twin = np.array([first.setdefault(key, index) for index, key in enumerate(keys)])
        pairs.append((np.arange(count), twin))
    distinct = np.unique(twin)
    small = small[distinct]
    for start in range(0, len(small), 512):
        rows, columns = np.nonzero(small[start : start + 512] @ small[start:].T > ALIKE)
        pairs.append((distinct[rows + start], distinct[columns + start]))
    ends = np.concatenate(pairs, axis=1)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def split(
    family: Indices, shares: dict[str, float], random: np.random.Generator
) -> dict[str, Indices]:
    """Deal whole families at random, as near to the ``shares`` as their sizes allow."""
    sizes = np.bincount(family)
    if len(sizes) < len(SPLITS):
        raise UserError(
            f"too few images to split: the {len(family)} images form {len(sizes)} independent "
            "groups (duplicates count as one), and training, validation and test need one each"
        )
    rank = random.permutation(len(sizes))
    dealt = np.cumsum(sizes[np.argsort(rank)])
    wanted = np.cumsum([shares["train"], shares["validation"]]) * len(family)
    first, second = (int(np.abs(dealt - target).argmin()) + 1 for target in wanted)
    first = min(first, len(sizes) - 2)
    second = min(max(second, first + 1), len(sizes) - 1)
    side = np.digitize(rank[family], [first, second])
    # Shuffled, so that the first images of a split are a fair sample of it.
    return {name: random.permutation(np.flatnonzero(side == i)) for i, name in enumerate(SPLITS)}
