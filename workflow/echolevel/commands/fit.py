"""The fit command: a segmenter from a folder of images and a folder of masks."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from echolevel.config.datasets import Dataset, MaskKeys
from echolevel.config.fields import nearest
from echolevel.config.fitting import KINDS, SECONDS, FittedSettings, Fitting
from echolevel.config.load import validate
from echolevel.data.labelled import Example, from_files, read_each
from echolevel.data.own_files import Files, OwnFiles
from echolevel.errors import UserError
from echolevel.files import atomic, write_json
from echolevel.fitting.budget import Budget
from echolevel.fitting.choice import MOST_PIXELS, choose_and_fit, teaches, within_memory
from echolevel.fitting.saved import SETTINGS, WEIGHTS, Fitted, is_fitted
from echolevel.fitting.segmenter import THREADS
from echolevel.memory import peak_memory_mb
from echolevel.records.code import Code
from echolevel.records.digests import describe, is_litter
from echolevel.records.hash_cache import HashCache
from echolevel.records.packages import loaded_packages
from echolevel.records.record import CodeDigests

RECORD, RECORD_FORMAT = "provenance.json", 1
OVERTIME = 20  # seconds beyond --seconds, after which a slow machine's training has to end


def _say(text: str) -> None:
    print(text, flush=True)


def _check_out(out: Path) -> None:
    """Before the work, not after it."""
    if out == Path.cwd():
        raise UserError("--out is replaced as a whole, so it cannot be the working folder")
    if out.exists():
        if not out.is_dir():
            raise UserError(f"{out} is a file; choose another --out")
        names = {path.name for path in out.iterdir() if not is_litter(path)}
        if names and not (names == {SETTINGS, WEIGHTS, RECORD} and is_fitted(out)):
            raise UserError(
                f"{out} holds files that are not from echolevel fit; choose another --out"
            )
    above = next(folder for folder in out.parents if folder.exists())
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise UserError(f"cannot write to {above}; choose another --out")


def _view_in_words(settings: FittedSettings) -> str:
    if settings.view.whole_frame:
        return "It takes each image as one scene, whatever its size."
    return "It expects objects of the size in pixels that they have here; see segment's --size."


def _examples(
    images: Files, masks: Files, keys: MaskKeys, channel: str | None, seed: int
) -> list[Example]:
    readers = from_files(images, masks, keys, channel)
    if unlabelled := len(images) - len(readers):
        _say(f"{unlabelled} of the {len(images)} images have no mask, and are left out.")
    order = np.random.default_rng(seed).permutation(sorted(readers)).tolist()
    examples = within_memory(read_each(readers, order))
    if len(examples) < len(readers):
        _say(f"Taking {len(examples)} images at random, for the limit of {MOST_PIXELS:,} pixels.")
    if not teaches(examples):
        raise UserError("the masks must show both some object and some ground")
    return examples


def _save(out: Path, fitted: Fitted, record: dict[str, Any]) -> None:
    """The folder changes as a whole, so an earlier model lasts until the new one is complete."""
    code = Code().used_by([__name__, *KINDS.values()], {})
    with atomic(out) as draft:
        fitted.save(draft)
        made = {
            "outputs": {name: describe(draft / name) for name in (SETTINGS, WEIGHTS)},
            "code": CodeDigests.of(code).model_dump(),
            "packages": loaded_packages(),
            "peak_memory_mb": peak_memory_mb(),
        }
        write_json(draft / RECORD, {"format": RECORD_FORMAT} | record | made)


def fit(
    images: Path,
    masks: Path,
    out: Path,
    keys: dict[str, str | None],
    kind: str | None,
    channel: str | None,
    seconds: float | None,
    seed: int,
) -> None:
    """``keys`` are those of a dataset in config.yaml."""
    started, begun = datetime.now(UTC), time.monotonic()
    if kind not in (None, *KINDS):
        raise UserError(f"--kind: there is no {kind!r}; {nearest(kind, KINDS)}")
    seconds = validate(Fitting, {"seconds": SECONDS if seconds is None else seconds}, "").seconds
    dataset = validate(Dataset, {"folder": str(images), "masks": str(masks), **keys}, "")
    _check_out(out := out.resolve())
    image_files, mask_files = OwnFiles(Path.cwd(), HashCache(None)).labelled(dataset, channel)
    examples = _examples(image_files, mask_files, dataset, channel, seed)

    from echolevel.device import prepare_device

    prepare_device("cpu", THREADS)
    _say(f"Fitting on {len(examples)} labelled image{'s' * (len(examples) > 1)}.")
    fitted = choose_and_fit(
        examples,
        [kind] if kind else list(KINDS),
        Budget(seconds, begun + seconds + OVERTIME),
        seed,
        dataset.group_by,
        lambda kind, iou, held: _say(f"  {kind:<11} IoU {iou:.3f} on {held} held back"),
    )
    settings = fitted.settings
    settings.channel = channel
    asked = dict(kind=kind, channel=channel, seconds=seconds, seed=seed)
    record = {
        "settings": dataset.model_dump(exclude_none=True) | asked,
        "images": {name: file.sha256 for name, file in image_files.items()},
        "masks": {name: file.sha256 for name, file in mask_files.items()},
        "started": started.isoformat(timespec="seconds"),
        "wall_seconds": round(time.monotonic() - begun, 1),
    }
    _save(out, fitted, record)
    if settings.held_back:
        score = settings.held_back_iou[settings.fitted]
        _say(f"{settings.fitted} scored {score:.3f}, and was then fitted again on all the images.")
        if score < max(settings.held_back_iou.values()):
            _say("It was close behind the best, and as a network it gains more from a longer fit.")
    else:
        _say(f"No image could be held back, so this {settings.fitted} has no score.")
    _say(f"{_view_in_words(settings)}\nSaved it in {out}.")
