"""Which images the segment command reads, and where each one's outputs go."""

import os
import unicodedata
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from echolevel.data.folders import is_segment_output, list_images
from echolevel.errors import UserError


class ImagePaths(NamedTuple):
    image: Path
    name: PurePosixPath  # within the folder that it was found in
    outputs: dict[str, Path]  # by kind


def output_endings(planes: bool, labels: bool, overlay: bool, animation: bool) -> dict[str, str]:
    """What follows an image's name, for each kind of output that is asked for."""
    if planes and animation:
        raise UserError("--animation shows one plane, so it cannot go with --planes")
    picture = ".tif" if planes else ".png"
    endings = {
        "mask": picture,
        "labels": labels * ".labels.tif",
        "overlay": overlay * f".overlay{picture}",
        "animation": animation * ".gif",
    }
    return {kind: ending for kind, ending in endings.items() if ending}


def _folded(name: object) -> str:
    """Two names that some file system would take for one are the same here."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def _identity(path: Path) -> tuple[int, int] | None:
    return ((status := path.stat()).st_dev, status.st_ino) if os.path.exists(path) else None


def find_paths(
    given: list[Path], out: Path, endings: dict[str, str]
) -> tuple[list[ImagePaths], list[str]]:
    """The images with their outputs, and what is wrong with the arguments that have none."""
    names: dict[Path, PurePosixPath] = {}
    faults: list[str] = []
    for path in given:
        if os.path.isdir(path):
            found = {
                Path(os.path.abspath(file)): PurePosixPath(name)
                for name, file in list_images(path, faults.append).items()
                if not is_segment_output(file)
            }
            names = found | names
            faults += [] if found else [f"{path}: it holds no images, or only segment's outputs"]
        elif os.path.lexists(path):
            names.setdefault(Path(os.path.abspath(path)), PurePosixPath(path.name))
        else:
            faults.append(f"{path}: there is no such file or folder")
    stems = _distinct_stems(names, list(endings.values()))
    paths = [
        ImagePaths(image, name, {kind: out / (stems[image] + end) for kind, end in endings.items()})
        for image, name in sorted(names.items())
    ]
    inputs = set(map(_identity, names)) - {None}
    for output in (output for each in paths for output in each.outputs.values()):
        if _identity(output) in inputs:
            raise UserError(f"{output} is one of the inputs; choose another folder with --out")
        if output.exists() and not is_segment_output(output):
            raise foreign_output(output)
    return paths, faults


def foreign_output(path: Path) -> UserError:
    return UserError(f"{path} exists and is not from echolevel; choose another --out")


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
