"""Finding the images in a user's folder, and the human masks that belong to them."""

import os
import re
import unicodedata
from pathlib import Path, PurePosixPath

from echolevel.errors import UserError

SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".pgm"}
#: Pictures that the reader cannot decode. They are listed, to be refused rather than overlooked.
FOREIGN = {".heic", ".heif", ".avif", ".jxl", ".jp2", ".dcm", ".cr2", ".nef", ".dng", ".psd"}
LITTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def list_images(folder: Path) -> dict[str, Path]:
    """Every picture under ``folder`` by its relative name, in an order that no system changes."""
    found, seen = {}, set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_refuse):
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in LITTER
            and os.path.realpath(Path(parent, name)) not in seen
        )
        for name in names:
            path = Path(parent, name)
            if not name.startswith(".") and path.suffix.lower() in SUFFIXES | FOREIGN:
                # macOS and Linux spell the same accented name differently.
                found[unicodedata.normalize("NFC", path.relative_to(folder).as_posix())] = path
    return dict(sorted(found.items()))


def _refuse(error: OSError) -> None:
    raise UserError(f"cannot list {error.filename}: {error.strerror}")


def group_of(name: str, group_by: str | None) -> str:
    """The group that must not be split: the top folder, or what a regular expression finds."""
    if group_by is None:
        return name
    if group_by == "folder":
        return name.split("/")[0]
    match = re.search(group_by, name)
    if match is None:
        raise UserError(f"group_by {group_by!r} finds nothing in its name")
    return match[1 if match.lastindex else 0]


def stem(name: str) -> str:
    """What an image and its mask have in common: the relative name without its extension."""
    return str(PurePosixPath(name).with_suffix("")).casefold()
