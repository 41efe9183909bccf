"""A 4-megapixel photograph from its file to its mask's file. Each function returns seconds."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from material import seconds
from PIL import Image
from skimage import data

SIDE = 2048


def _timed(work: Callable[[Path, Path], None], trials: int, warm: bool) -> float:
    """Tiles of scikit-image's coins, which keep a photograph's grain and many outlines."""
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "coins.png")
        coins = data.coins()
        padding = [(0, SIDE - extent) for extent in coins.shape]
        Image.fromarray(np.pad(coins, padding, mode="symmetric")).save(image)
        return seconds(lambda: work(image, Path(folder, "out")), trials, warm)


def ours(threads: int) -> float:
    """The segment command with its defaults, in a process that has started."""
    import os

    from echolevel.cli import app

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])

    def work(image: Path, out: Path) -> None:
        if app(["segment", str(image), "--out", str(out)], standalone_mode=False):
            raise RuntimeError("the mask did not settle")

    return _timed(work, 5, warm=True)


def peer(threads: int) -> float:
    """scikit-image's Chan-Vese from Otsu's mask, in single precision, to its own default stop."""
    from skimage.filters import threshold_otsu
    from skimage.segmentation import chan_vese

    def work(image: Path, out: Path) -> None:
        grey = np.asarray(Image.open(image), np.float32)
        start = (grey > threshold_otsu(grey)) - np.float32(0.5)
        mask = chan_vese(grey, mu=0.2, init_level_set=start, max_num_iter=100)
        Image.fromarray(mask).save(out, "PNG")

    return _timed(work, 1, warm=False)
