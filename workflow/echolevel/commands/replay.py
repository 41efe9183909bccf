"""Making one result again from its record, in a scratch folder."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from echolevel.engine.runner import execute
from echolevel.engine.today import Today
from echolevel.errors import UserError
from echolevel.files import atomic
from echolevel.records.code import Code
from echolevel.records.digests import describe
from echolevel.records.job import Job, Link
from echolevel.records.record import Record, record_of
from echolevel.records.staleness import changed_code, changed_job, listed
from echolevel.task import Site
from echolevel.threads import limit_threads


def _other_code(record: Record) -> str | None:
    """What to tell the user, if today's code is not the one that the result stands for."""
    changes = changed_code(record, Code().current(record.valid_code))
    if files := listed(change.text for change in changes):
        return f"was made with other code ({files}); check out commit {record.git.commit}"
    return None


@contextmanager
def _made_again(root: Path, record: Record, site: Site) -> Iterator[tuple[Record, Path]]:
    """Yield the new record, and the folder that its outputs lie in."""
    if absent := [e.path for e in record.inputs.values() if not (root / e.path).exists()]:
        raise UserError(f"{record.job} cannot be run again without its input {root / absent[0]}")
    inputs = {name: Link(entry.path, entry.job) for name, entry in record.inputs.items()}
    outputs = {name: output.path for name, output in record.outputs.items()}
    code = record.valid_code
    job = Job(record.study, record.job, record.module, record.settings, code, inputs, outputs, site)
    with tempfile.TemporaryDirectory(prefix="echolevel-replay-") as scratch:
        yield execute(job, record.inputs, root, Path(scratch), record.threads), Path(scratch)


def replay(path: Path, today: Today) -> bool:
    """Whether the result comes out the same, byte for byte."""
    root, record, name = record_of(path)
    limit_threads(record.threads)
    if name in ("timing", "crate"):
        raise UserError(f"{path} holds times read off the clock, which no replay can repeat")
    if problem := _other_code(record):
        raise UserError(f"{path} {problem}")
    site = Site()
    own_model = any(not file.startswith("echolevel/") for file in record.valid_code)
    if own_model or record.settings.get("files_sha256"):
        job = (today.jobs(root.parent, root.name) or {}).get(record.job)
        if job is None or any(changed_job(record, job)):
            raise UserError(
                f"{path} needs your own files as they were, and the config.yaml that names them"
            )
        site = replace(job.site, checkpoint_seconds=site.checkpoint_seconds)
    site.device = "cpu" if record.device == "cpu" else "cuda"
    if record.rule == "download_archive":
        site.copy = str(root / record.outputs["archive"].path)
    with _made_again(root, record, site) as (again, _):
        return again.outputs[name].sha256 == describe(root / record.outputs[name].path)["sha256"]


def remake(path: Path) -> None:
    """Put a published table or figure back. Only the published bytes are ever written there."""
    root, record, name = record_of(path)
    limit_threads(record.threads)
    if not all((root / entry.path).exists() for entry in record.inputs.values()):
        raise UserError(f"{path} was published without what it reads; take it from git")
    with _made_again(root, record, Site()) as (again, folder):
        if again.outputs[name].sha256 != record.outputs[name].sha256:
            then = record.packages
            others = [f"{k} {then[k]}" for k, v in again.packages.items() if then.get(k, v) != v]
            cause = _other_code(record) or f"was made with {listed(others) or 'another machine'}"
            raise UserError(f"{path} came out different. The published one {cause}")
        with atomic(path) as draft:
            shutil.copyfile(folder / record.outputs[name].path, draft)
