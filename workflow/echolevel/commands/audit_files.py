"""The part of an audit that needs only the folder: its records, and its files against them."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from echolevel.records.digests import file_digest, is_litter
from echolevel.records.record import (
    DamagedRecord,
    Output,
    Record,
    job_ids,
    read_record,
)
from echolevel.records.staleness import (
    changed_files,
    changed_inputs,
    listed,
)

UNRECORDED = ("logs", ".checkpoints", ".local-copies")
FILE_FAULTS = {"missing": "missing", "edited": "edited or damaged"}


@dataclass
class Findings:
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    files: int = 0
    records: int = 0
    #: The study's jobs that have no result yet.
    unbuilt: int = 0

    def remark(self, text: str, names: Iterable[str]) -> None:
        if found := listed(names):
            self.remarks.append(f"{text}: {found}.")


def sound_records(root: Path, findings: Findings) -> list[Record]:
    """Read the records, and check that each one's inputs are another's outputs."""
    records = []
    for job in job_ids(root):
        try:
            records.append(read_record(root, job))
        except DamagedRecord as error:
            findings.faults.append(f"damaged: {error}")
    made = {path: digest for record in records for path, digest in record.made().items()}
    for record in records:
        findings.faults += [
            f"no record: {root / entry.path}, an input of other jobs"
            for entry in record.inputs.values()
            if entry.path not in made
        ]
        findings.faults += [
            f"stale: {root / output.path} was made from an earlier {change.text}"
            for change in changed_inputs(record, made)
            for output in record.outputs.values()
        ]
    findings.records += len(records)
    accepted = [record.job for record in records if record.accepted]
    findings.remark(f"{len(accepted)} made by other code, and accepted with --touch", accepted)
    return records


def check_outputs(root: Path, outputs: list[Output], findings: Findings) -> None:
    def faults(output: Output) -> list[str]:
        try:
            changes = list(changed_files(root, output, file_digest))
        except OSError as error:
            return [f"damaged: {root / output.path} ({error.strerror})"]
        return [f"{FILE_FAULTS[change.kind]}: {root / change.text}" for change in changes]

    with ThreadPoolExecutor(4) as pool:
        findings.faults += (fault for found in pool.map(faults, outputs) for fault in found)
    findings.files += sum(len(output.stored_files()) for output in outputs)


def check_for_strangers(root: Path, known: set[str], findings: Findings) -> None:
    """``known`` has the files and the stores that may be there."""
    for parent, folders, names in os.walk(root):
        paths = {name: Path(parent, name) for name in sorted(folders + names)}
        left = [
            name
            for name, path in paths.items()
            if not (name in UNRECORDED or is_litter(path))
            and path.relative_to(root).as_posix() not in known
        ]
        folders[:] = [name for name in left if name in folders]
        findings.faults += [f"unrecorded: {paths[name]}" for name in left if name in names]
