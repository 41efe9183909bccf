"""`echolevel segment` beside a scikit-image script, start-up included. Both give seconds."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from material import ECHOLEVEL, command_seconds
from PIL import Image
from skimage import data

SIDE, PHOTOGRAPH = 2048, (481, 321)  # the second is the size of BSD's
SCENES = (data.astronaut, data.chelsea, data.coffee, data.rocket, data.camera, data.coins)


def photographs(folder: Path) -> None:
    """200 JPEG crops of scikit-image's everyday photographs."""
    random, scenes = np.random.default_rng(0), [Image.fromarray(scene()) for scene in SCENES]
    for index in range(200):
        scene = scenes[index % len(scenes)]
        width = random.uniform(0.7, 1) * min(scene.width, 1.5 * scene.height - 1)
        left, top = random.uniform(0, (scene.width - width, scene.height - width / 1.5))
        crop = scene.resize(PHOTOGRAPH, box=(left, top, left + width, top + width / 1.5))
        crop.save(folder / f"{index}.jpg", quality=90)


def large(folder: Path) -> None:
    """Four megapixels of tiled coins, which keep a photograph's grain and many outlines."""
    coins = data.coins()
    padding = [(0, SIDE - extent) for extent in coins.shape]
    Image.fromarray(np.pad(coins, padding, mode="symmetric")).save(folder / "coins.png")


def _timed(write: Callable[[Path], None], command: Callable[..., list], trials: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (images := Path(folder, "images")).mkdir()
        write(images)
        return command_seconds(command(images, Path(folder, "out")), trials, warm=trials > 1)


def ours(write: Callable[[Path], None]) -> float:
    return _timed(write, lambda images, out: [*ECHOLEVEL, "segment", images, "--out", out], 3)


def peer(write: Callable[[Path], None], threads: int) -> float:
    script = Path(__file__).with_name("skimage_script.py")
    return _timed(write, lambda images, out: [sys.executable, script, images, out, threads], 1)
