"""Choosing images, and dealing them to training, validation and test."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, morphological_gradient
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from echolevel.errors import UserError

Indices = NDArray[np.intp]

SPLITS = ("train", "validation", "test")
THUMBNAIL = 16
ALIKE = 0.998  # images whose thumbnails correlate less than this are not copies
CANDIDATES = 3  # the most alike images that each is compared with in full
SAME = 10  # grey levels by which a copy, saved or scaled differently, may differ anywhere
SLACK = 0.2  # the share of all images by which a split may miss its own share
DEALS = 200  # random orders to try before the families are judged too large


def balanced_sample(labels: Indices, count: int, random: np.random.Generator) -> Indices:
    """Take ``count`` indices, the labels taking turns."""
    order = random.permutation(len(labels))
    turn = np.empty(len(labels), np.intp)
    for label in np.unique(labels):
        members = labels[order] == label
        turn[members] = np.arange(members.sum())
    return np.sort(order[np.argsort(turn, kind="stable")[:count]])


def families(images: NDArray[np.uint8], groups: list[str]) -> Indices:
    """Number the images so that copies of one picture, and members of a group, share a number."""
    count, pairs = len(images), []
    for keys in (groups, (hashlib.sha256(image.tobytes()).digest() for image in images)):
        first: dict[object, int] = {}
        twin = np.array([first.setdefault(key, index) for index, key in enumerate(keys)])
        pairs += list(enumerate(twin))
    pairs += _copies(images, np.unique(twin))
    graph = coo_array((np.ones(len(pairs), bool), tuple(np.array(pairs).T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _thumbnails(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Centred and of length 1, so that the product of two is their correlation."""
    count, size = images.shape[:2]
    edges = np.arange(THUMBNAIL) * size // THUMBNAIL
    means = np.searchsorted(edges, np.arange(size), "right") - 1 == np.arange(THUMBNAIL)[:, None]
    means = (means / means.sum(1, keepdims=True)).astype(np.float32)
    small = np.concatenate([means @ images[i : i + 256] @ means.T for i in range(0, count, 256)])
    small = small.reshape(count, -1)
    small -= small.mean(1, keepdims=True)
    return small / np.maximum(np.linalg.norm(small, axis=1, keepdims=True), 1e-6)


def _copies(images: NDArray[np.uint8], distinct: Indices) -> Iterator[tuple[int, int]]:
    """Link each image to an earlier copy of it, if one of the most alike earlier images is that."""
    small = _thumbnails(images)[distinct]
    for start in range(0, len(small), 256):
        for row, scores in enumerate(small[start : start + 256] @ small[: start + 256].T, start):
            alike = np.flatnonzero(scores[:row] > ALIKE)
            if len(alike) > CANDIDATES:
                alike = alike[np.argpartition(-scores[alike], CANDIDATES)[:CANDIDATES]]
            for other in distinct[alike]:
                if difference(images[distinct[row]], images[other]) < SAME:
                    yield distinct[row], other


def difference(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> float:
    """The largest local difference, in grey levels, once brightness and contrast are matched.

    A correlation averages over the picture, and so overlooks a small object. This does not, but
    it forgives what compression and resampling change: fine grain, and edges that both show.
    """
    first, second = (
        gaussian_filter(image.astype(np.float32) - np.float32(image.mean()), len(image) / 64)
        for image in (one, other)
    )
    second *= first.std() / second.std()
    reach = 1 + 2 * max(1, len(one) // 64)
    edges = np.minimum(*(morphological_gradient(image, reach) for image in (first, second)))
    return float((np.abs(first - second) - edges / 4).max())


def split(
    family: Indices,
    shares: dict[str, float],
    random: np.random.Generator,
    names: Sequence[str] = (),
) -> dict[str, Indices]:
    """Deal whole families at random, near to the ``shares``. ``names`` are for the refusal."""
    sizes = np.bincount(family)
    if len(sizes) < len(SPLITS):
        raise UserError(
            f"too few images to split: the {len(family)} images form {len(sizes)} independent "
            "groups (duplicates count as one), and training, validation and test need one each"
        )
    wanted = np.array([shares[name] for name in SPLITS]) * len(family)
    for _ in range(DEALS):
        side = deal(sizes, shares, random.permutation(len(sizes)))[family]
        counts = np.bincount(side)
        near = np.abs(counts - wanted) <= max(SLACK * len(family) + 1e-6, 2)
        if near.all() and (counts >= wanted // 4).all():
            # Shuffled, so that the first images of a split are a fair sample of it.
            return {
                name: random.permutation(np.flatnonzero(side == i)) for i, name in enumerate(SPLITS)
            }
    largest = [names[index] for index in np.flatnonzero(family == sizes.argmax())[:3] if names]
    raise UserError(
        f"the {len(family)} images cannot be split near {'/'.join(f'{n:.0f}' for n in wanted)}: "
        f"copies of a picture and members of a group_by group stay together, which leaves "
        f"{len(sizes)} groups, and the largest has {sizes.max()} images"
        + (f" ({', '.join(largest)}, ...)" if largest else "")
        + ". Remove the copies, add other images, or change group_by or split"
    )


def deal(sizes: Indices, shares: dict[str, float], rank: Indices) -> Indices:
    """Each family's split, from the order ``rank`` cut as near to the shares as it can be."""
    dealt = np.cumsum(sizes[np.argsort(rank)])
    wanted = np.cumsum([shares["train"], shares["validation"]]) * sizes.sum()
    first, second = (int(np.abs(dealt - target).argmin()) + 1 for target in wanted)
    first = min(first, len(sizes) - 2)
    second = min(max(second, first + 1), len(sizes) - 1)
    return np.digitize(rank, [first, second])
