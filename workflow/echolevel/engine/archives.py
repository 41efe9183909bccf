"""Whether each of a study's archives is the official one or a local copy."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from echolevel.config.archives import ARCHIVES
from echolevel.data.own_files import OwnFiles
from echolevel.data.shared_archives import link, shared_path
from echolevel.files import write_text
from echolevel.records.record import read_record_if_sound
from echolevel.task import Site, UserFile

#: The local copies that a study was last given. Snakemake deletes a job's record before it runs,
#: and a failed run has none, so the records alone would forget them.
NOTE = "provenance/download_archive/.local-copies"
COPIES = TypeAdapter(dict[str, UserFile])
BY_NAME = {archive.name: archive for archives in ARCHIVES.values() for archive in archives}


class ArchiveSource(NamedTuple):
    official_sha256: str | None
    #: The digest of the local copy, unless that is the official file.
    supplied_sha256: str | None
    site: Site


def _noted(root: Path) -> dict[str, UserFile]:
    with suppress(OSError, ValidationError):
        return COPIES.validate_json((root / NOTE).read_bytes())
    return {}


class Archives:
    """A study keeps the archive that it was built from until it is given a different one.

    ``roots`` are the folders of the study and of those that it extends.
    """

    def __init__(self, roots: list[Path], folder: str | None, own_files: OwnFiles) -> None:
        self.roots, self.folder, self.own_files = roots, folder, own_files
        self.copies = {k: v for root in reversed(roots) for k, v in _noted(root).items()}
        self.sources: dict[str, ArchiveSource] = {}

    def source(self, name: str) -> ArchiveSource:
        if name not in self.sources:
            self.sources[name] = self._find(name)
        return self.sources[name]

    def _find(self, name: str) -> ArchiveSource:
        digest, archive = self.own_files.hashes.digest, BY_NAME[name]
        if self.folder is not None:
            for file in self.own_files.folder("archives", self.folder).iterdir():
                if file.name.casefold() == name.casefold():
                    self.copies[name] = UserFile(str(file), digest(file))
        path, sha256 = self.copies.get(name, (None, None))
        if path and not (Path(path).is_file() and digest(Path(path)) == sha256):
            path = None
        supplied = None if sha256 == archive.sha256 else sha256
        # The same bytes keep the origin that they were first recorded with.
        for root in (self.roots[0].with_name("published"), self.roots[0]):
            if record := read_record_if_sound(root, f"download_archive/{name}"):
                same = sha256 == record.outputs["archive"].sha256
                if same or (sha256 is None and root == self.roots[0]):
                    supplied = record.settings["supplied_sha256"]
        shared = shared_path(self.roots[0].parent, name, supplied)
        site = Site(urls=archive.urls, copy=path, shared=str(shared))
        return ArchiveSource(archive.sha256, supplied, site)

    def remember(self) -> None:
        """Call before any job runs, because Snakemake then deletes the job's earlier outputs."""
        for name in self.sources:
            self._share(name)
        used = {name: copy for name, copy in self.copies.items() if name in self.sources}
        if (copies := _noted(self.roots[0]) | used) != _noted(self.roots[0]):
            write_text(self.roots[0] / NOTE, COPIES.dump_json(copies).decode())

    def _share(self, name: str) -> None:
        """Make an archive that only a study holds the project's copy. Jobs check it before use."""
        results = self.roots[0].parent
        for archive in sorted(results.glob(f"*/archives/{name}")):
            if record := read_record_if_sound(archive.parents[1], f"download_archive/{name}"):
                shared = shared_path(results, name, record.settings["supplied_sha256"])
                if not shared.exists():
                    with suppress(OSError):  # a colleague's study may be unreadable
                        link(archive, shared)
                        # Release 0.3.0 left its downloads readable by their owner alone.
                        shutil.copymode(archive.with_name(f"{name}.json"), shared)
