"""SHA-256 of files, stores and settings."""

import hashlib
import json
from pathlib import Path
from typing import Any

from echolevel.files import PARTIAL

#: Snakemake keeps the date of a folder output in this file.
MARKER = ".snakemake_timestamp"


def is_litter(path: Path) -> bool:
    """Whether Snakemake, a file manager or a killed job left this beside the results."""
    names = (MARKER, ".DS_Store", "Thumbs.db", "desktop.ini", ".directory")
    return path.name in names or path.name.startswith(("._", PARTIAL))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def files_in(store: Path) -> dict[str, Path]:
    """A store's files, by their names within it."""
    paths = sorted(path for path in store.rglob("*") if path.is_file() and not is_litter(path))
    return {path.relative_to(store).as_posix(): path for path in paths}


def describe(path: Path) -> dict[str, Any]:
    """A file's digest and size. A store's digest covers the names and digests of its files."""
    if not path.is_dir():
        return {"sha256": file_digest(path), "bytes": path.stat().st_size}
    files = {name: describe(file) for name, file in files_in(path).items()}
    size = sum(file["bytes"] for file in files.values())
    return {"sha256": value_digest(files), "bytes": size, "files": files}
