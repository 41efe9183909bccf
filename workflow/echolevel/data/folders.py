"""Finding the pictures in a user's folder."""

import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from echolevel.errors import UserError

SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".pgm"}
#: Pictures that the reader cannot decode. They are listed, to be refused rather than overlooked.
FOREIGN = {".heic", ".heif", ".avif", ".jxl", ".jp2", ".dcm", ".cr2", ".nef", ".dng", ".psd"}
LITTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}
SIGNATURE = "echolevel segment"  # the comment in every picture that the segment command writes


def _refuse(fault: str) -> None:
    raise UserError(fault)


def list_images(folder: Path, report: Callable[[str], None] = _refuse) -> dict[str, Path]:
    """Every picture under ``folder`` by its relative name, in an order that no system changes.

    ``report`` is told of each subfolder that cannot be listed.
    """

    def unlisted(error: OSError) -> None:
        report(f"cannot list {error.filename}: {error.strerror}")

    found, seen = {}, set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=unlisted):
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


def is_segment_output(path: Path) -> bool:
    """Whether the segment command wrote this picture. Its comment is within the header."""
    try:
        with path.open("rb") as file:
            return SIGNATURE.encode() in file.read(2048)
    except OSError:
        return False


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
