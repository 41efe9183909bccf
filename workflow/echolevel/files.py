"""Writing files so that a half-written one never takes its final name."""

import errno
import glob
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from echolevel.errors import UserError

PARTIAL = ".partial-"
TOKEN_BYTES = 4


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name beside ``path``; what is written there, file or folder, becomes ``path``.

    Each call gets a name of its own, because two copies of a job may run at once.
    """
    draft = path.with_name(PARTIAL + secrets.token_hex(TOKEN_BYTES) + path.name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_dir():
            remove(path)
        os.replace(draft, path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise UserError(
                f"the disk is full: cannot write {path} ({error.strerror}). "
                "Free some space and run again; work resumes from the last checkpoint."
            ) from error
        raise
    finally:
        remove(draft)


def drafts_of(path: Path) -> list[Path]:
    """What killed writers of ``path`` have left beside it."""
    return list(path.parent.glob(PARTIAL + "[0-9a-f]" * 2 * TOKEN_BYTES + glob.escape(path.name)))


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged: it is not valid JSON ({error})") from None


def check_format(found: Any, known: int, path: Path) -> None:
    """Refuse a stored file unless its format version is ``known`` or an earlier one."""
    if str(found) not in map(str, range(1, known + 1)):
        raise UserError(
            f"{path} has format {found}, but this release of echolevel reads up to format {known}"
        )
