"""The user's own files: finding a dataset's images and masks, and checking them."""

import re
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from echolevel.config.datasets import Dataset, MaskKeys
from echolevel.data.folders import group_of, is_segment_output, list_images
from echolevel.data.pairing import FURTHER, Pattern, likely_masks, owners, same_proportions
from echolevel.errors import UserError
from echolevel.records.hash_cache import HashCache
from echolevel.task import UserFile

Files = dict[str, UserFile]  # by name
Paths = dict[str, Path]  # by name

FLAT_VALUES = 16  # a picture with no more values than this was probably drawn
KEY = re.compile(r"(?<= )(?:(?:image|mask)_pattern:?|mask_labels|several_masks|group_by)(?![\w./])")


class Facts(NamedTuple):
    """What decoding a file showed."""

    height: int
    width: int
    flat: bool = False  # for an image
    object_share: float = 0  # for a mask


class OwnFiles:
    """Relative paths start at ``root``. A file is decoded only when it is new or has changed."""

    def __init__(self, root: Path, hashes: HashCache) -> None:
        self.root, self.hashes = root, hashes

    def folder(self, key: str, name: str) -> Path:
        path = self.root / Path(name).expanduser()
        if not path.is_dir():
            raise UserError(f"{key}: {name} is not a folder")
        return path.resolve()

    def dataset(self, name: str, dataset: Dataset) -> tuple[Files, Files]:
        """A folder's images, and its masks by their images' names. One message has every fault."""
        where = f"datasets.{name}"
        images, masks = self._find(f"{where}.folder", f"{where}.masks", dataset)
        paired, usable, problems = self._check(images, masks, dataset)
        groups = {group_of(key, dataset.group_by) for key in usable}
        distinct = {self.hashes.digest(images[key]) for key in usable}
        if (count := min(len(groups), len(distinct))) < 3:
            matching = f" match {dataset.image_pattern!r} and" if dataset.image_pattern else ""
            problems.append(
                f"too few images to split: {dataset.folder} has {count} that{matching} are usable "
                "and independent, and training, validation and test need one each"
            )
        if (dataset.images or 0) > len(images):
            problems.append(f"{dataset.images} images are asked for, but there are {len(images)}")
        if problems:
            raise UserError(f"{where} cannot be used:\n  " + "\n  ".join(problems))
        return self._files(images), self._files(paired)

    def labelled(self, dataset: Dataset, channel: str | None) -> tuple[Files, Files]:
        """The same for the fit command, which needs no split and has options in place of keys."""
        try:
            images, masks = self._find("IMAGES", "MASKS", dataset)
            if not images:
                raise UserError(f"{dataset.folder} holds no images")
            paired, _, problems = self._check(images, masks, dataset, channel)
            if paired and self._are_flat(images) and not self._are_flat(paired):
                raise UserError(
                    "the images look drawn and the masks like photographs; are the two folders "
                    "the other way round?"
                )
            if problems:
                raise UserError("these files cannot be used:\n  " + "\n  ".join(problems))
        except UserError as error:
            as_options = KEY.sub(lambda key: "--" + key[0].replace("_", "-").strip(":"), str(error))
            raise UserError(as_options) from None
        return self._files(images), self._files(paired)

    def _are_flat(self, paths: Paths) -> bool:
        facts = self._facts(paths, "image", lambda path: _image_facts(path, None), {})
        return all(each.flat for each in facts.values())

    def _check(
        self, images: Paths, masks: Paths, dataset: Dataset, channel: str | None = None
    ) -> tuple[Paths, list[str], list[str]]:
        """The masks by their images' names, the usable images' names, and what is wrong."""
        keys = dataset.model_dump_json(include={*MaskKeys.model_fields})
        faults: dict[Path, str] = {}
        facts = self._facts(images, "image", lambda p: _image_facts(p, channel), faults)
        facts |= self._facts(masks, f"mask {keys}", lambda p: _mask_facts(p, dataset), faults)
        for key, path in images.items():
            try:
                group_of(key, dataset.group_by)
            except UserError as error:
                faults.setdefault(path, str(error))
        paired = _pair(images, masks, dataset, facts, faults)
        problems = [f"{path}: {cause}" for path, cause in sorted(faults.items())]
        if dataset.image_pattern is None:
            problems += _ambiguity(images, facts)
        if dataset.masks and not masks:
            matching = f" that match {dataset.mask_pattern!r}" if dataset.mask_pattern else ""
            problems.append(f"{dataset.masks} holds no masks{matching}")
        shares = {facts[path].object_share for path in masks.values() if path in facts}
        if shares in ({0}, {1}):
            problems.append(
                f"{'every' if 1 in shares else 'no'} pixel of the masks is object; "
                "name the object's values with mask_labels"
            )
        return paired, [key for key, path in images.items() if path not in faults], problems

    def _find(self, folder_key: str, masks_key: str, dataset: Dataset) -> tuple[Paths, Paths]:
        top = self.folder(folder_key, str(dataset.folder))
        labels = self.folder(masks_key, dataset.masks) if dataset.masks else None
        if labels == top and not dataset.mask_pattern:
            raise UserError(
                f"{masks_key}: masks and images share a folder, so name the masks with "
                "mask_pattern, such as '*_mask.png'"
            )
        results = (self.root / "results").resolve()
        images = _pictures(top, [results, labels], Pattern(dataset.image_pattern))
        masks = _pictures(labels, [results, top], Pattern(dataset.mask_pattern)) if labels else {}
        # Of segment's outputs, the masks may serve as masks, and none is an image.
        masks = {
            key: path
            for key, path in masks.items()
            if not (
                key.endswith((".overlay.png", ".overlay.tif", ".labels.tif", ".gif"))
                and is_segment_output(path)
            )
        }
        taken = set(masks.values())
        return {
            k: p for k, p in images.items() if p not in taken and not is_segment_output(p)
        }, masks

    def _facts(
        self, paths: Paths, note: str, read: Callable[[Path], Facts], faults: dict[Path, str]
    ) -> dict[Path, Facts]:
        """The facts of the files that can be read. The others are added to ``faults``."""
        found = {}

        def examine(path: Path) -> None:
            try:
                notes = self.hashes.entry(path).notes
                if note not in notes:
                    notes[note] = list(read(path))
                found[path] = Facts(*notes[note])
            except OSError as error:
                faults[path] = f"it cannot be read ({error.strerror})"
            except UserError as error:
                faults[path] = str(error).removeprefix(f"{path}: ")

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(examine, paths.values()))
        return found

    def _files(self, paths: Paths) -> Files:
        return {name: UserFile(str(p), self.hashes.digest(p)) for name, p in paths.items()}


def _image_facts(path: Path, channel: str | None) -> Facts:
    import numpy as np

    from echolevel.data.reader import grey, read_pixels

    pixels = read_pixels(path, channel)
    every = 1 + max(pixels.shape) // 256
    values = np.unique(grey(pixels[::every, ::every]))
    return Facts(pixels.shape[0], pixels.shape[1], flat=1 < len(values) <= FLAT_VALUES)


def _mask_facts(path: Path, keys: MaskKeys) -> Facts:
    from echolevel.data.masks import read_with_keys

    mask = read_with_keys(path, keys)
    share = int(mask.filled().sum()) / max(int(mask.count()), 1)
    return Facts(mask.shape[0], mask.shape[1], object_share=share)


def _pictures(top: Path, others: list[Path | None], pattern: Pattern) -> Paths:
    """The matching pictures under ``top``, less those of the ``others`` that lie within it."""
    inner = [other for other in others if other and other != top and other.is_relative_to(top)]
    return {
        name: path
        for name, path in list_images(top).items()
        if pattern.matches(name) and not any(map(path.is_relative_to, inner))
    }


def _pair(
    images: Paths, masks: Paths, dataset: Dataset, facts: dict[Path, Facts], faults: dict[Path, str]
) -> Paths:
    """The masks by their images' names. Those that fit no one image are added to ``faults``."""
    patterns = Pattern(dataset.image_pattern), Pattern(dataset.mask_pattern)
    drawn = defaultdict(list)
    for key, names in owners(images, masks, *patterns).items():
        path = masks[key]
        if len(names) != 1:
            amount = f"{' and '.join(names[:2])} both have" if names else "no image has"
            faults[path] = f"{amount} this mask's name; see image_pattern and mask_pattern"
            continue
        drawn[names[0]].append(path)
        image, mask = facts.get(images[names[0]]), facts.get(path)
        if len(drawn[names[0]]) == 2 and not dataset.several_masks:
            faults[path] = f"{names[0]} has several masks; set several_masks to union or majority"
        elif image and mask and not same_proportions(image, mask):
            faults[path] = (
                f"it is {mask.width}x{mask.height}, but its image is {image.width}x{image.height}"
            )
    return {
        f"{name}{FURTHER}{index}" if index else name: path
        for name, paths in sorted(drawn.items())
        for index, path in enumerate(paths)
    }


def _ambiguity(images: Paths, facts: dict[Path, Facts]) -> list[str]:
    flat = {name for name, path in images.items() if path in facts and facts[path].flat}
    doubtful = likely_masks(images, flat)
    if not doubtful:
        return []
    examples = "; ".join(f"{name} ({why})" for name, why in list(doubtful.items())[:3])
    return [
        f"{len(doubtful)} of the images may be masks, such as {examples}. Name the masks with "
        "masks or mask_pattern, or the images with image_pattern; image_pattern: '*' takes all"
    ]
