"""The project's one copy of each archive, which the studies link to."""

import os
import shutil
from pathlib import Path

from echolevel.files import atomic

#: Inside results/. Official files have their own names, so it can serve as ``archives=FOLDER``.
FOLDER = ".archives"
#: Inside FOLDER: users' copies that are not the official file, named by their digests.
SUPPLIED = "supplied"


def shared_path(results: Path, name: str, supplied_sha256: str | None) -> Path:
    return results / FOLDER / (f"{SUPPLIED}/{supplied_sha256}" if supplied_sha256 else name)


def link(source: Path, target: Path) -> None:
    with atomic(target) as draft:
        try:
            os.link(source, draft)
        except OSError:  # another file system, one without links, or a colleague's file
            shutil.copyfile(source, draft)
