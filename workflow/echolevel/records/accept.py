"""``snakemake --touch``: declaring results good for code that did not make them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from echolevel.records.job import Job, record_path
from echolevel.records.record import (
    Acceptance,
    CodeDigests,
    Git,
    read_record_if_sound,
    write_record,
)
from echolevel.records.staleness import changed_job, listed


def accept(jobs: Iterable[Job], root: Path, git: Git) -> tuple[list[str], list[str]]:
    """Return the jobs that were accepted, and a line on each that differs in more than its code.

    Each job must come after those that it reads from.
    """
    accepted, refused = [], []
    renewed: dict[tuple[str, str], str] = {}  # each rewritten record's new digest
    date = datetime.now(UTC).isoformat(timespec="seconds")
    for job in jobs:
        if (record := read_record_if_sound(root, job.id)) is None:
            continue
        changes, before = list(changed_job(record, job)), record.model_copy(deep=True)
        if others := [change.text for change in changes if change.kind != "code"]:
            refused.append(f"{job.id}: {listed(others)}")
            continue
        if changes:
            note = Acceptance(code=CodeDigests.of(job.code), date=date, git=git)
            record.accepted = None if job.code == record.code.files else note
            accepted.append(job.id)
        for entry in record.inputs.values():  # the page reads the records that are rewritten here
            entry.sha256 = renewed.get((entry.path, entry.sha256), entry.sha256)
        if record != before:
            write_record(root, record)
            renewed[record_path(job.id), before.digest] = record.digest
    return accepted, refused
