"""The prepare stage: grey, resize, split by image, augment, store."""

from itertools import product
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from echolevel.config.data import PrepareSettings
from echolevel.data import originals, sources, store
from echolevel.data.augment import augment, to_bytes
from echolevel.data.file_order import split_in_order
from echolevel.data.reader import resize
from echolevel.data.splits import balanced_sample, families, split
from echolevel.errors import UserError
from echolevel.files import atomic, write_json
from echolevel.progress import Progress
from echolevel.task import Task


def stored_pixels(picture: sources.Picture, size: int) -> NDArray[np.uint8]:
    return to_bytes(resize(picture.pixels, size, size))


def run(task: Task, settings: PrepareSettings) -> None:
    size, seed, wanted = settings.size, settings.seed, settings.images
    pictures = sorted(
        (
            (p.name, p.group, p.label, stored_pixels(p, size))
            for p in sources.pictures(task, settings)
        ),
        key=itemgetter(0),
    )
    random = np.random.default_rng(seed)
    if wanted is not None:
        if wanted > len(pictures):
            raise UserError(f"{wanted} images are asked for, but there are only {len(pictures)}")
        labels = np.array([label for _, _, label, _ in pictures])
        pictures = [pictures[index] for index in balanced_sample(labels, wanted, random)]
    names, groups, _, pixels = map(list, zip(*pictures, strict=True))
    images = np.array(pixels, np.uint8)
    del pictures, pixels
    family, shares = families(images, groups), settings.split.model_dump(exclude={"order"})
    if settings.split.order == "file":
        splits = split_in_order(family, shares)
    else:
        splits = split(family, shares, random, names)

    # The mean and deviation for the z-score (Eq 50), from the training images before augmentation.
    counts = sum(np.bincount(images[index].ravel(), minlength=256) for index in splits["train"])
    levels = np.arange(256) / 255
    mean = float(np.average(levels, weights=counts))
    std = float(np.average((levels - mean) ** 2, weights=counts) ** 0.5) or 1.0
    ids = {name: [names[index] for index in members] for name, members in splits.items()}

    attributes = {"mean": mean, "std": std, "size": size, "ids": ids}
    if settings.augment.after_solver:
        attributes["angles"] = settings.augment.angles
    variants = settings.augment.variants
    moves = np.zeros((len(splits["train"]), variants, 3), np.uint8)
    progress, done = Progress("images", len(images)), 0
    with atomic(task.outputs["images"]) as draft:
        group = store.create(draft, attributes)
        for name, members in splits.items():
            shape = (len(members), variants if name == "train" else 1, size, size)
            array = store.add_array(group, name, shape)
            for rows in store.shard_rows(array):
                block = np.repeat(images[members[rows], None], shape[1], axis=1)
                for row, variant in product(range(len(block)), range(1, shape[1])):
                    drawn = augment(block[row, 0], random, settings.augment)
                    block[row, variant], moves[rows.start + row, variant] = drawn
                array[rows] = block
                progress.update(done := done + len(block))
        if settings.augment.after_solver:
            store.add_array(group, store.MOVES, moves.shape)[:] = moves
        if settings.solver.own_size:
            originals.write(draft, sources.pictures(task, settings), ids)
    listing = {"images": {name: len(members) for name, members in splits.items()}, "ids": ids}
    if task.site.files:
        listing["sha256"] = {name: file.sha256 for name, file in task.site.files.items()}
    write_json(task.outputs["listing"], listing)
