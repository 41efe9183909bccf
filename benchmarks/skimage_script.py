"""Segment a folder with scikit-image alone: the peer of `echolevel segment`.

Usage: skimage_script.py IMAGES OUT PROCESSES
"""

import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.filters import threshold_otsu
from skimage.segmentation import chan_vese


def segment(image: Path, out: Path) -> None:
    """Chan-Vese from Otsu's mask, in single precision, to its default tolerance or 100 steps."""
    grey = np.asarray(Image.open(image).convert("L"), np.float32)
    start = (grey > threshold_otsu(grey)) - np.float32(0.5)
    mask = chan_vese(grey, mu=0.2, init_level_set=start, max_num_iter=100)
    Image.fromarray(mask).save(out / f"{image.stem}.png")


if __name__ == "__main__":
    images, out = map(Path, sys.argv[1:3])
    out.mkdir(exist_ok=True)
    with Pool(int(sys.argv[3])) as pool:
        pool.map(partial(segment, out=out), sorted(images.iterdir()), chunksize=1)
