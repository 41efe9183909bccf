"""Which images to read, and where each one's outputs go."""

import os
import unicodedata
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from PIL import Image

from echolevel.data.folders import list_images
from echolevel.errors import UserError

ENDINGS = {"mask": ".png", "overlay": ".overlay.png", "animation": ".gif"}
SIGNATURE = "echolevel segment"  # the comment in every output; no other file is ever replaced


class Place(NamedTuple):
    image: Path
    outputs: dict[str, Path]


def _folded(name: object) -> str:
    """Two names that some file system would take for one are the same here."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def _identity(path: Path) -> tuple[int, int] | None:
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else None


def _is_ours(path: Path) -> bool:
    try:
        with Image.open(path, formats=("PNG", "GIF")) as picture:
            return picture.info.get("comment") in (SIGNATURE, SIGNATURE.encode())
    except (OSError, Image.DecompressionBombError):
        return False


def find_places(
    given: list[Path], out: Path, overlay: bool, animation: bool
) -> tuple[list[Place], list[str]]:
    """The images with their outputs, and what is wrong with the arguments that have none."""
    names: dict[Path, PurePosixPath] = {}  # each image's name within its argument
    faults, inside = [], out.resolve()
    for path in given:
        if path.is_dir():
            # Masks from an earlier call may lie within the folder, and are not inputs.
            found = {
                Path(os.path.abspath(file)): PurePosixPath(name)
                for name, file in list_images(path).items()
                if not (file.resolve().is_relative_to(inside) and _is_ours(file))
            }
            names = found | names
            faults += [] if found else [f"{path}: it holds no images"]
        elif path.exists():
            names.setdefault(Path(os.path.abspath(path)), PurePosixPath(path.name))
        else:
            faults.append(f"{path}: there is no such file or folder")
    kinds = ["mask", *["overlay"] * overlay, *["animation"] * animation]
    stems = _distinct_stems(names, [ENDINGS[kind] for kind in kinds])
    places = [
        Place(image, {kind: out / (stems[image] + ENDINGS[kind]) for kind in kinds})
        for image in sorted(names)
    ]
    inputs = set(map(_identity, names)) - {None}
    for output in (output for place in places for output in place.outputs.values()):
        if _identity(output) in inputs:
            raise UserError(f"{output} is one of the inputs; choose another folder with --out")
        if output.exists() and not _is_ours(output):
            raise UserError(f"{output} exists and is not from echolevel; choose another --out")
    return places, faults


def _distinct_stems(names: dict[Path, PurePosixPath], endings: list[str]) -> dict[Path, str]:
    """Each name without its extension; where those clash, with it; then with its folders too."""
    stems = {image: str(name.with_suffix("")) for image, name in names.items()}
    for level in range(3):
        uses = Counter(_folded(stem + end) for stem in stems.values() for end in endings)
        clashing = [
            i for i, stem in stems.items() if any(uses[_folded(stem + e)] > 1 for e in endings)
        ]
        if not clashing:
            return stems
        top = os.path.commonpath([image.parent for image in clashing])
        for image in clashing:
            stems[image] = image.relative_to(top).as_posix() if level else str(names[image])
    raise UserError(f"{clashing[0]} and {clashing[1]} would share an output; rename one")
