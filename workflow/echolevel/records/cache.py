"""Finished results, kept under the digest of their settings, code and inputs.

``results/.cache/records/<fingerprint>.json`` is a job's record, and ``files/<sha256>`` one of its
outputs. Archives and stores are left out, so that deleting them from a study frees the disk. The
project's other studies and its published results are searched as well.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from echolevel.files import atomic, remove, write_text
from echolevel.records.digests import file_digest
from echolevel.records.job import Job, fingerprint, is_bulky, is_report
from echolevel.records.record import (
    Input,
    Output,
    Record,
    load_record_if_sound,
    read_record_if_sound,
    record_text,
    write_record,
)
from echolevel.records.staleness import Digest, changed_files, is_intact

FOLDER = ".cache"
#: Archives and larger files are shared by hard links. Others are copied, because an editor that
#: writes into a linked file would change every study's.
LINK_BYTES = 2**25


class Kept(NamedTuple):
    """A finished result: its record, and an intact copy of each output that has one."""

    record: Record
    copies: dict[str, Path]

    @property
    def is_whole(self) -> bool:
        return self.copies.keys() == self.record.outputs.keys()


def _is_archive(path: Path) -> bool:
    return path.parent.name == "archives" and is_bulky(f"archives/{path.name}")


def _link_or_copy(source: str | Path, target: str | Path) -> None:
    if os.path.getsize(source) >= LINK_BYTES or _is_archive(Path(source)):
        try:
            return os.link(source, target)
        except OSError:  # another file system, or one without links
            pass
    shutil.copyfile(source, target)


def _duplicate(source: Path, target: Path) -> None:
    with atomic(target) as draft:
        if source.is_dir():
            shutil.copytree(source, draft, copy_function=_link_or_copy)
        else:
            _link_or_copy(source, draft)


class Cache:
    """The cache as the study in ``root`` sees it."""

    def __init__(self, root: Path, digest: Digest = file_digest) -> None:
        self.root, self.digest = root, digest
        self.records, self.files = (root.parent / FOLDER / name for name in ("records", "files"))
        others = sorted(path.parent for path in root.parent.glob("*/provenance"))
        self.studies = [root, *(other for other in others if other != root)]

    def keep(self, record: Record) -> None:
        """Keep one of the study's results."""
        if is_report(record.module):
            return
        for output in record.outputs.values():
            source, target = self.root / output.path, self.files / output.sha256
            new = not is_bulky(output.path) and not is_intact(target, output, self.digest)
            if new and is_intact(source, output, self.digest):
                _duplicate(source, target)
        text = record_text(record.model_copy())
        write_text(self.records / f"{record.fingerprint}.json", text)

    def all_records(self) -> Iterator[Record]:
        yield from filter(None, map(load_record_if_sound, sorted(self.records.glob("[!.]*.json"))))

    def find(self, job: Job, inputs: Mapping[str, str], bulky: bool) -> Kept | None:
        """What ``job`` once made from inputs with these digests.

        With ``bulky``, the other studies are also searched for its archive or store.
        """
        if is_report(job.module):
            return None
        wanted = fingerprint(job.key, inputs)
        own, *others = (read_record_if_sound(study, job.id) for study in self.studies)
        found = [
            self.with_copies(_as_made_by(job, record), bulky)
            for record in (own, self.record(wanted), *others)
            if record and record.fingerprint == wanted and {*record.outputs} == {*job.outputs}
        ]
        return max(found, key=lambda kept: len(kept.copies), default=None)

    def record(self, wanted: str) -> Record | None:
        return load_record_if_sound(self.records / f"{wanted}.json")

    def with_copies(self, record: Record, bulky: bool) -> Kept:
        found = {name: self._copy_of(output, bulky) for name, output in record.outputs.items()}
        return Kept(record, {name: path for name, path in found.items() if path})

    def _copy_of(self, output: Output, bulky: bool) -> Path | None:
        for study in self.studies if bulky or not is_bulky(output.path) else [self.root]:
            if not any(changed_files(study, output, self.digest)):
                return study / output.path
        kept = self.files / output.sha256
        return kept if is_intact(kept, output, self.digest) else None

    def restore(self, kept: Kept) -> None:
        """Put a result into the study, in place of what is there."""
        record = kept.record
        for name, output in record.outputs.items():
            if name not in kept.copies:
                remove(self.root / output.path)
            elif kept.copies[name] != self.root / output.path:
                _duplicate(kept.copies[name], self.root / output.path)
        record.absent = [name for name in record.outputs if name not in kept.copies]
        write_record(self.root, record)
        self.keep(record)

    def put_back(self, record: Record) -> None:
        """Restore one of the study's results that was deleted for a job that then failed."""
        if not is_report(record.module):
            latest = self.record(record.fingerprint) or record
            # The job may have failed because it came out different. Then that result stands.
            same_job = (latest.study, latest.job) == (record.study, record.job)
            self.restore(self.with_copies(latest if same_job else record, bulky=True))


def _as_made_by(job: Job, record: Record) -> Record:
    """The record with the job's own names, and a note of where it was computed."""
    origin = record.reused_from or f"{record.study}/{record.job}"
    return record.model_copy(
        update={
            "study": job.study,
            "job": job.id,
            "reused_from": None if origin == f"{job.study}/{job.id}" else origin,
            "inputs": {
                name: Input(path=link.path, job=link.job, sha256=record.inputs[name].sha256)
                for name, link in job.inputs.items()
            },
            "outputs": {
                name: record.outputs[name].model_copy(update={"path": path})
                for name, path in job.outputs.items()
            },
        }
    )
