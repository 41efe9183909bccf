"""Deciding from the records, not from dates, which results are out of date."""

from collections.abc import Callable, Iterable
from pathlib import Path

from echolevel.records.job import Job
from echolevel.records.record import Record, made_by, read_record_if_sound, stored_files

REHASH_BYTES = 2**26  # larger files are hashed by the jobs that read them, and by the audit


def stale_jobs(jobs: Iterable[Job], root: Path, digest: Callable[[Path], str]) -> set[str]:
    """The jobs whose result, if there is one, is not what they would make today."""
    stale: set[str] = set()
    made: dict[str, str] = {}
    for job in jobs:
        record = read_record_if_sound(root, job.id)
        if (
            record is None
            or record["key"] != job.key
            or any(link.job in stale for link in job.inputs.values())
            or {name: entry["sha256"] for name, entry in record["inputs"].items()}
            != {name: made[link.path] for name, link in job.inputs.items()}
            or _altered(record, root, digest)
        ):
            stale.add(job.id)
        else:
            made |= made_by(record)
    return stale


def _altered(record: Record, root: Path, digest: Callable[[Path], str]) -> bool:
    """A missing output is not altered: Snakemake rebuilds it when something needs it."""
    for output in record["outputs"].values():
        if (root / output["path"]).exists():
            for name, expected in stored_files(output).items():
                path = root / name
                if not path.is_file() or path.stat().st_size != expected["bytes"]:
                    return True
                if expected["bytes"] <= REHASH_BYTES and digest(path) != expected["sha256"]:
                    return True
    return False
