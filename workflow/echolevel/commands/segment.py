"""The segment command: each image in turn, past any that is bad."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

from echolevel.commands import segment_outputs as outputs
from echolevel.commands.segment_paths import ImagePaths, find_paths
from echolevel.data.decode import decode, naming
from echolevel.data.folders import list_images
from echolevel.data.masks import Mask, read_mask
from echolevel.data.pairing import same_proportions
from echolevel.data.raster import Raster, Unsuitable, channel_number
from echolevel.data.reader import as_seen, grey, resized_mask, stretch
from echolevel.errors import UserError
from echolevel.fitting.segmenter import FittedSegmenter
from echolevel.segmentation.objects import areas_and_centres, numbered_objects
from echolevel.segmentation.segmenter import STARTS, Segmenter, cores
from echolevel.segmentation.settling import Segmentation

FAILED, UNSETTLED = 1, 3  # exit statuses; 2 is for a wrong command line
MOST_AT_ONCE = 4  # images


@dataclass
class Outcome:
    """What became of one file."""

    fault: str | None = None
    unsettled: bool = False
    kept_start: bool = False
    rows: dict[str, list[list[Any]]] = field(default_factory=lambda: defaultdict(list))  # by table


@dataclass
class Batch:
    segmenter: Segmenter | FittedSegmenter
    start: str | None
    channel: str | None
    planes: bool
    csv: bool

    def __post_init__(self) -> None:
        try:
            channel_number(self.channel or 1)
        except Unsuitable as error:
            raise UserError(f"--channel: {error}") from None
        self.start_files: dict[PurePosixPath, list[Path]] = defaultdict(list)
        if self.start is None or self.start in STARTS:
            return
        if not os.path.exists(self.start):
            names = ", ".join(STARTS)
            raise UserError(f"--start {self.start} is no file or folder, nor one of {names}")
        if os.path.isdir(self.start):
            for name, path in list_images(Path(self.start)).items():
                self.start_files[PurePosixPath(name).with_suffix("")].append(path)

    def run(self, given: list[Path], out: Path, endings: dict[str, str]) -> int:
        """Return the exit status."""
        images, faults = find_paths(given, out, endings)
        if self.csv:
            outputs.check_tables(out)
        for fault in faults:
            print(f"Error: {fault}", file=sys.stderr)
        outcomes = self._each(images)
        for name in outputs.COLUMNS if self.csv else []:
            outputs.save_table(out / name, (row for each in outcomes for row in each.rows[name]))
        failed = sum(each.fault is not None for each in outcomes)
        unsettled = sum(each.unsettled for each in outcomes)
        summary = f"Segmented {len(images) - failed - unsettled} of {len(images)} images."
        if unsettled:
            summary += f" {unsettled} more did not settle; their masks are written as they stood."
        if kept := sum(each.kept_start for each in outcomes):
            summary += f" On {kept}, the model did not improve on its start, so that is the mask."
        print(summary, file=sys.stderr)
        return FAILED if failed or faults else UNSETTLED if unsettled else 0

    def _each(self, images: list[ImagePaths]) -> list[Outcome]:
        rolled_out = isinstance(self.segmenter, Segmenter) and self.segmenter.model
        workers = 1 if rolled_out else max(1, min(cores(), MOST_AT_ONCE, len(images)))

        def attempt(paths: ImagePaths) -> Outcome:
            try:
                outcome = self._segment(paths, max(1, cores() // workers))
            except (UserError, OSError) as error:
                tqdm.write(f"Error: {error}", sys.stderr)
                return Outcome(fault=str(error))
            if outcome.unsettled:
                advice = "allow more --steps, or choose another --start"
                tqdm.write(
                    f"Warning: {paths.image}: its mask has not settled; {advice}", sys.stderr
                )
            return outcome

        pool = ThreadPoolExecutor(workers)
        try:
            return list(tqdm(pool.map(attempt, images), total=len(images), unit="image"))
        finally:
            pool.shutdown(cancel_futures=True)

    def _segment(self, paths: ImagePaths, threads: int) -> Outcome:
        outcome, files = Outcome(), paths.outputs
        masks, overlays = [], []
        for plane, raster in enumerate(self._planes(paths.image), 1):
            with naming(paths.image):
                pixels = as_seen(raster, self.channel or self.segmenter.channel)
            animation = outputs.Animation(stretch(grey(pixels))) if "animation" in files else None
            watch = animation.add if animation else None
            result = self.segmenter(pixels, self._start(paths, pixels.shape[:2]), threads, watch)
            masks.append(result.mask)
            outcome.unsettled |= not result.settled
            outcome.kept_start |= bool(self.segmenter.model and not result.step)
            if self.csv:
                _measure(outcome, [_shown(paths.image), plane], result)
            if "overlay" in files:
                overlays.append(outputs.overlay(stretch(grey(pixels)), result.mask))
            if animation:
                animation.save(files["animation"], result.mask, result.step)
        outputs.save_pictures(files["mask"], [Image.fromarray(m * np.uint8(255)) for m in masks])
        if overlays:
            outputs.save_pictures(files["overlay"], overlays)
        if "labels" in files:
            outputs.save_tiff(files["labels"], map(numbered_objects, masks))
        return outcome

    def _planes(self, path: Path) -> Iterator[Raster]:
        for raster in decode(path, self.planes):
            if self.planes and not raster.shown and not (self.channel or self.segmenter.channel):
                for channel in np.dsplit(raster.values, raster.values.shape[2]):
                    yield raster._replace(values=channel, shown=1)
            else:
                yield raster

    def _start(self, paths: ImagePaths, shape: tuple[int, ...]) -> str | Mask | None:
        if self.start is None or self.start in STARTS:
            return self.start
        files = [Path(self.start)]
        if files[0].is_dir():
            files = self.start_files[paths.name.with_suffix("")]
        if len(files) != 1:
            raise UserError(f"{paths.image}: {self.start} holds {len(files)} masks of its name")
        mask = read_mask(files[0]).filled()
        if not same_proportions(mask.shape, shape):
            raise UserError(f"{paths.image}: its start, {files[0]}, has other proportions")
        return resized_mask(mask, shape)


def _shown(image: Path) -> str:
    """From the working folder, if it lies within that."""
    return str(image.relative_to(Path.cwd()) if image.is_relative_to(Path.cwd()) else image)


def _measure(outcome: Outcome, where: list[Any], result: Segmentation) -> None:
    objects = areas_and_centres(numbered_objects(result.mask))
    area = int(result.mask.sum())
    share, settled = f"{area / result.mask.size:.6g}", "yes" if result.settled else "no"
    outcome.rows["images.csv"].append([*where, len(objects), area, share, result.step, settled])
    outcome.rows["objects.csv"] += [[*where, number, *row] for number, row in enumerate(objects, 1)]
