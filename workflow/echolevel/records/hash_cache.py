"""The digests of files, remembered between runs so that only a changed file is read again."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from echolevel.files import write_text
from echolevel.records.digests import file_digest

SMALL_BYTES = 2**26  # larger results are hashed by the jobs that read them, and by the audit


class Entry(BaseModel):
    stamp: tuple[int, int, int]  # the size, and the times of the last write and the last change
    sha256: str
    #: Whatever else was learnt by reading the file. It is dropped when the file changes.
    notes: dict[str, Any] = {}


ENTRIES = TypeAdapter(dict[str, Entry])


class HashCache:
    def __init__(self, path: Path | None) -> None:
        """Without a ``path``, nothing is remembered beyond this process."""
        self.path = path
        self.stored = b""
        self.entries: dict[str, Entry] = {}
        with suppress(OSError, ValidationError):  # a missing or damaged cache only costs time
            self.stored = path.read_bytes() if path else b"{}"
            self.entries = ENTRIES.validate_json(self.stored)

    def entry(self, path: Path) -> Entry:
        status, name = path.stat(), ascii(str(path))
        stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if name not in self.entries or self.entries[name].stamp != stamp:
            self.entries[name] = Entry(stamp=stamp, sha256=file_digest(path))
        return self.entries[name]

    def digest(self, path: Path) -> str:
        return self.entry(path).sha256

    def digest_if_small(self, path: Path) -> str | None:
        return self.digest(path) if path.stat().st_size <= SMALL_BYTES else None

    def save(self) -> None:
        if self.path and (content := ENTRIES.dump_json(self.entries)) != self.stored:
            with suppress(OSError):  # a colleague's project can be audited without write access
                write_text(self.path, content.decode())
                self.stored = content
