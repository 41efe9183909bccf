"""How well `echolevel segment` agrees with people's masks, beside Otsu's threshold.

DATA holds stage1_train.zip (the nuclei of BBBC038) and horses/{images,masks} (Weizmann horses).
A seeded half of each set chose the defaults, and the other half is held out. The score is the mean
IoU of the written files, with white as the object. Further arguments go to `echolevel segment`.
"""

import argparse
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.filters import threshold_otsu

from echolevel import read_image, read_mask

Labelled = Iterator[tuple[Path, np.ndarray]]


def half(paths: list[Path], name: str) -> list[Path]:
    order = np.random.default_rng(0).permutation(len(paths))
    return [sorted(paths)[index] for index in np.array_split(order, 2)[name == "held-out"]]


def nuclei(data: Path, scratch: Path, name: str) -> Labelled:
    with zipfile.ZipFile(data / "stage1_train.zip") as archive:
        archive.extractall(scratch / "nuclei")
    for image in half(list(scratch.glob("nuclei/**/images/*.png")), name):
        yield image, np.any([read_mask(file) for file in image.parents[1].glob("masks/*.png")], 0)


def horses(data: Path, scratch: Path, name: str) -> Labelled:
    for image in half(list(data.glob("horses/images/*.jpg")), name):
        mask = Image.fromarray(read_mask(data / "horses/masks" / image.name).filled())
        with Image.open(image) as picture:
            yield image, np.asarray(mask.resize(picture.size, Image.Resampling.NEAREST))


def otsu(image: np.ndarray) -> np.ndarray:
    """The side that holds most of the frame is the background."""
    bright = image > threshold_otsu(image)
    return bright ^ (np.r_[bright[0], bright[-1], bright[:, 0], bright[:, -1]].mean() > 0.5)


def iou(mask: np.ndarray, truth: np.ndarray) -> float:
    return (mask & truth).sum() / (mask | truth).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    arguments, options = parser.parse_known_args()
    print("set\timages\tsegment\tOtsu\tdifference, with its 95% interval\tunsettled")
    for source in (nuclei, horses):
        with tempfile.TemporaryDirectory() as folder:
            truths = dict(source(arguments.data, Path(folder), arguments.half))
            out = Path(folder, "out")
            command = [sys.executable, "-c", "from echolevel.cli import main; main()", "segment"]
            done = subprocess.run(
                [*command, *truths, "--out", out, *options], stderr=subprocess.PIPE, text=True
            )
            if not out.exists():
                sys.exit(done.stderr)
            ours = [iou(read_mask(out / f"{path.stem}.png"), truths[path]) for path in truths]
            peer = [iou(otsu(read_image(path)), truths[path]) for path in truths]
        gain = np.subtract(ours, peer)
        margin = 1.96 * gain.std(ddof=1) / len(gain) ** 0.5
        print(
            f"{source.__name__}\t{len(gain)}\t{np.mean(ours):.3f}\t{np.mean(peer):.3f}\t"
            f"{gain.mean():+.3f} ± {margin:.3f}\t{done.stderr.count('has not settled')}"
        )


if __name__ == "__main__":
    main()
