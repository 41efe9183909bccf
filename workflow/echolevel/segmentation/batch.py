"""Segmenting each image in turn, past any that is bad."""

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from PIL.PngImagePlugin import PngInfo
from tqdm import tqdm

from echolevel.data.reader import Grey, read_image
from echolevel.errors import UserError
from echolevel.files import atomic
from echolevel.segmentation.evolvers import Evolver, Mask, cores, shrunk
from echolevel.segmentation.places import SIGNATURE, Place

ANIMATION_SIDE, ANIMATION_FRAMES = 480, 100
TINT = np.array([230, 159, 0], np.uint8)


def _at_size(mask: Mask, shape: tuple[int, ...]) -> Image.Image:
    """The mask as 0 and 255, resampled smoothly so that an enlarged contour has no steps."""
    picture = Image.fromarray(mask * np.uint8(255))
    if mask.shape == shape:
        return picture
    smooth = picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    return smooth.point(lambda value: 255 * (value >= 128))


def _overlay(image: Grey, mask: Mask) -> Image.Image:
    """The foreground tinted and outlined, as a palette picture: 127 greys, 127 tints, one line."""
    picture = _at_size(mask, image.shape)
    inside = np.asarray(picture) > 0
    indices = (image.clip(0, 1) * 126).astype(np.uint8) + np.uint8(127) * inside
    indices[inside & (np.asarray(picture.filter(ImageFilter.BoxBlur(1))) < 255)] = 254
    greys = np.linspace(0, 255, 127)[:, None].repeat(3, 1)
    result = Image.fromarray(indices)
    result.putpalette(np.vstack([greys, 0.7 * greys + 0.3 * TINT, TINT]).astype(np.uint8).tobytes())
    return result


def _segment(place: Place, evolver: Evolver, threads: int) -> None:
    image = read_image(place.image)
    small = shrunk(image, ANIMATION_SIDE) if "animation" in place.outputs else None
    frames, every = [], -(-evolver.steps // ANIMATION_FRAMES)
    for step, mask in enumerate(evolver.frames(image, threads)):
        if small is not None and (evolver.steps - step) % every == 0:
            frames.append(_overlay(small, mask))

    def save(kind: str, picture: Image.Image, **options: Any) -> None:
        text = PngInfo()
        text.add_text("comment", SIGNATURE)
        with atomic(place.outputs[kind]) as draft:
            picture.save(draft, pnginfo=text, comment=SIGNATURE, **options)

    save("mask", _at_size(mask, image.shape), compress_level=2)
    if "overlay" in place.outputs:
        save("overlay", _overlay(image, mask), compress_level=2)
    if frames:
        pauses = [60] * (len(frames) - 1) + [1500]
        save(
            "animation",
            frames[0],
            append_images=frames[1:],
            duration=pauses,
            loop=0,
            optimize=False,
        )


def segment_all(places: list[Place], evolver: Evolver, faults: list[str]) -> int:
    """Return the number of faults, those of the arguments included."""
    workers = max(1, min(evolver.side_by_side, len(places)))

    def attempt(place: Place) -> str | None:
        try:
            _segment(place, evolver, max(1, cores() // workers))
        except (UserError, OSError) as error:
            return str(error)
        return None

    for fault in faults:
        print(f"Error: {fault}", file=sys.stderr)
    failed = 0
    pool = ThreadPoolExecutor(workers)
    try:
        for outcome in tqdm(pool.map(attempt, places), total=len(places), unit="image"):
            if outcome:
                tqdm.write(f"Error: {outcome}", sys.stderr)
                failed += 1
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"Segmented {len(places) - failed} of {len(places)} images.", file=sys.stderr)
    return failed + len(faults)
