"""The user's own files: finding a dataset's images and masks, and checking them."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from echolevel.config.datasets import Dataset
from echolevel.data.folders import group_of, list_images, stem
from echolevel.errors import UserError
from echolevel.records.hash_cache import HashCache
from echolevel.task import UserFile

Files = dict[str, UserFile]  # by name


class OwnFiles:
    """Relative paths start at ``root``. A file is decoded only when it is new or has changed."""

    def __init__(self, root: Path, hashes: HashCache) -> None:
        self.root, self.hashes = root, hashes

    def folder(self, key: str, name: str) -> Path:
        path = (self.root / Path(name).expanduser()).resolve()
        if not path.is_dir():
            raise UserError(f"{key}: {name} is not a folder")
        return path

    def _shape(self, path: Path) -> list[int] | str:
        """An image's height and width, or why it cannot be read."""
        try:
            notes = self.hashes.entry(path).notes
        except OSError as error:
            return f"it cannot be read ({error.strerror})"
        if "shape" not in notes:
            from echolevel.data.reader import UnreadableImage, read_pixels

            try:
                notes["shape"] = list(read_pixels(path).shape[:2])
            except UnreadableImage as error:
                return error.cause
        return notes["shape"]

    def dataset(self, name: str, dataset: Dataset) -> tuple[Files, Files]:
        """A folder's images and masks. Every fault is reported in one message."""
        where = f"datasets.{name}"
        top = self.folder(f"{where}.folder", str(dataset.folder))
        labels = self.folder(f"{where}.masks", dataset.masks) if dataset.masks else None
        if labels == top:
            raise UserError(f"{where}: masks and images must be in different folders")
        results = (self.root / "results").resolve()
        images = _pictures(top, [results, labels])
        masks = _pictures(labels, [results, top]) if labels else {}
        paths = [*images.values(), *masks.values()]
        with ThreadPoolExecutor(4) as pool:
            shapes = dict(zip(paths, pool.map(self._shape, paths), strict=True))
        faults = {path: shape for path, shape in shapes.items() if isinstance(shape, str)}
        groups = set()
        for key, path in images.items():
            try:
                groups.add(group_of(key, dataset.group_by))
            except UserError as error:
                faults.setdefault(path, str(error))
        faults = _mask_faults(images, masks, shapes) | faults
        problems = [f"{path}: {cause}" for path, cause in sorted(faults.items())]
        distinct = {self.hashes.digest(path) for path in images.values() if path not in faults}
        if (count := min(len(groups), len(distinct))) < 3:
            problems.append(
                f"too few images to split: {top} has {count} that are usable and independent, "
                "and training, validation and test need one each"
            )
        if (dataset.images or 0) > len(images):
            problems.append(f"{dataset.images} images are asked for, but there are {len(images)}")
        if labels and not masks:
            problems.append(f"{labels} holds no masks")
        if problems:
            raise UserError(f"{where} cannot be used:\n  " + "\n  ".join(problems))
        return self._files(images), self._files(masks)

    def _files(self, paths: dict[str, Path]) -> Files:
        return {name: UserFile(str(p), self.hashes.digest(p)) for name, p in paths.items()}


def _pictures(top: Path, others: list[Path | None]) -> dict[str, Path]:
    """The pictures under ``top``, less those of the ``others`` that lie within it."""
    inner = [other for other in others if other and other.is_relative_to(top)]
    found = list_images(top).items()
    return {name: path for name, path in found if not any(map(path.is_relative_to, inner))}


def _mask_faults(
    images: dict[str, Path], masks: dict[str, Path], shapes: dict[Path, Any]
) -> dict[Path, str]:
    owners, counts = {stem(key): path for key, path in images.items()}, Counter(map(stem, images))
    faults = {}
    for key, path in masks.items():
        if counts[stem(key)] != 1:
            amount = "several images have" if counts[stem(key)] else "no image has"
            faults[path] = f"{amount} this mask's name, extension aside"
            continue
        image, mask = shapes[owners[stem(key)]], shapes[path]
        readable = isinstance(image, list) and isinstance(mask, list)
        if readable and abs(image[0] * mask[1] / (image[1] * mask[0]) - 1) > 0.05:
            faults[path] = f"it is {mask[1]}x{mask[0]}, but its image is {image[1]}x{image[0]}"
    return faults
