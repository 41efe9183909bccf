"""Drawn images with known masks, for the segmenters that learn from masks."""

import numpy as np
from PIL import Image

from echolevel.data.labelled import Example

RED, GREEN = (190, 90, 110), (90, 141, 110)  # equally bright


def discs(seed, shape=(96, 112), radius=7, count=6):
    """Red discs, which are the object, among green ones that look the same in grey."""
    random, (rows, columns) = np.random.default_rng(seed), np.indices(shape)
    pixels, mask = np.full((*shape, 3), 40.0), np.zeros(shape, bool)
    for colour in [GREEN, RED] * count:
        y, x = random.uniform(0, shape)
        disc = np.hypot(rows - y, columns - x) < radius * random.uniform(0.8, 1.2)
        pixels[disc], mask[disc] = colour, colour == RED
    noisy = (pixels + random.normal(0, 6, pixels.shape)).clip(0, 255).astype(np.uint8)
    return Example(f"{seed}.png", noisy, mask, np.zeros_like(mask))


def save(folder, examples):
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for example in examples:
        Image.fromarray(example.pixels).save(folder / "images" / example.name)
        Image.fromarray(example.mask).save(folder / "masks" / example.name)
    return folder / "images", folder / "masks"


def iou(found, truth):
    return (found & truth).sum() / (found | truth).sum()
