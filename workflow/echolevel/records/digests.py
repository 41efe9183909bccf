"""SHA-256 of files, stores and settings."""

import hashlib
import json
from pathlib import Path
from typing import Any

MARKER = ".snakemake_timestamp"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def describe(path: Path) -> dict[str, Any]:
    """A file's digest and size. A store's digest covers the names and digests of its files."""
    if not path.is_dir():
        return {"sha256": file_digest(path), "bytes": path.stat().st_size}
    inner = sorted(file for file in path.rglob("*") if file.is_file() and file.name != MARKER)
    files = {file.relative_to(path).as_posix(): describe(file) for file in inner}
    size = sum(file["bytes"] for file in files.values())
    return {"sha256": value_digest(files), "bytes": size, "files": files}
