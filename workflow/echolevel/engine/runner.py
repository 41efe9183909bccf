"""The program of every job: take a kept result, or run the stage and write its record."""

import gc
import logging
import os
import sys
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import get_type_hints

from echolevel.engine.frozen import FAILED, Order, count_finished, read_stored
from echolevel.errors import UserError
from echolevel.files import drafts_of, remove
from echolevel.memory import peak_memory_mb
from echolevel.progress import log
from echolevel.records.cache import Cache
from echolevel.records.digests import describe, value_digest
from echolevel.records.job import Job, fingerprint, record_path
from echolevel.records.packages import loaded_packages
from echolevel.records.record import CodeDigests, Input, Output, Record, read_record, write_record
from echolevel.task import Task
from echolevel.threads import limit_threads

KILLED = "it was killed before it could say why: cancelled, or out of memory or time"


def recorded_inputs(job: Job, root: Path) -> dict[str, Input]:
    """Each input's digest, as the job that made it recorded it."""
    sources = {link.job for link in job.inputs.values()}
    made = {source: read_record(root, source).made() for source in sources}
    return {
        name: Input(path=path, job=source, sha256=made[source][path])
        for name, (path, source) in job.inputs.items()
    }


def _verify(inputs: dict[str, Input], root: Path) -> None:
    for entry in inputs.values():
        path = root / entry.path
        if not path.exists():
            raise UserError(f"{path} is missing; `snakemake {path}` makes it")
        if entry.path != record_path(entry.job) and describe(path)["sha256"] != entry.sha256:
            raise UserError(f"{path} is damaged or was edited; delete it and run again")


def _import_stage(name: str) -> ModuleType:
    """Import with the garbage collector off: a module's objects live until the job ends anyway."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _checkpoints(root: Path, job: Job) -> Path:
    """Outside the declared outputs, which Snakemake deletes before every attempt."""
    return root / ".checkpoints" / job.id.replace("/", ".")


def _remove_leftovers(root: Path, job: Job) -> None:
    """The checkpoints of a finished job, and what its killed attempts were writing."""
    remove(_checkpoints(root, job))
    for path in (job.record, *job.outputs.values()):
        for draft in drafts_of(root / path):
            remove(draft)


def _digests(inputs: dict[str, Input]) -> dict[str, str]:
    return {name: entry.sha256 for name, entry in inputs.items()}


def execute(
    job: Job, inputs: dict[str, Input], root: Path, target: Path, threads: int, start_up: float = 0
) -> Record:
    """Run a job on the ``inputs`` in ``root``, with its outputs in ``target``. Return its record.

    ``start_up`` is the seconds that the job has already spent on starting Python.
    """
    started, begun = datetime.now(UTC), time.perf_counter() - start_up
    stage = _import_stage(job.module)
    settings = get_type_hints(stage.run)["settings"].model_validate(job.settings)
    loaded = time.perf_counter()
    _verify(inputs, root)
    task = Task(
        inputs={name: root / entry.path for name, entry in inputs.items()},
        outputs={name: target / path for name, path in job.outputs.items()},
        site=job.site,
        threads=threads,
        root=root,
        scratch=_checkpoints(target, job) / fingerprint(job.key, _digests(inputs))[:16],
        events=target / "logs" / "tensorboard" / job.id,
    )
    checked = time.perf_counter()
    stage.run(task, settings)
    computed = time.perf_counter()
    outputs = {name: Output(path=p, **describe(target / p)) for name, p in job.outputs.items()}
    ended = time.perf_counter()
    return Record(
        study=job.study,
        job=job.id,
        rule=job.rule,
        module=job.module,
        settings=job.settings,
        seed=job.settings.get("seed"),
        key=job.key,
        code=CodeDigests.of(job.code),
        inputs=inputs,
        outputs=outputs,
        cells=task.cells,
        packages=loaded_packages(),
        device=task.device,
        threads=threads,
        slurm_job_id=os.environ.get("SLURM_JOB_ID"),
        started=started.isoformat(timespec="seconds"),
        wall_seconds=round(ended - begun, 3),
        import_seconds=round(loaded - begun, 3),
        hashing_seconds=round(checked - loaded + ended - computed, 3),
        peak_memory_mb=peak_memory_mb(),
    )


def fulfil(order: Order, threads: int) -> str:
    """Return a few words on how it went."""
    job, root = order.job, Path(order.root)
    inputs, cache = recorded_inputs(job, root), Cache(root)
    kept = None if order.forced else cache.find(job, _digests(inputs), bulky=True)
    if kept and kept.is_whole:
        cache.restore(kept)
        return "took the kept result, which has the same settings, code and inputs"
    if order.reason:
        log.info(f"runs again: {order.reason}")
    record = execute(job, inputs, root, root, threads, start_up=time.process_time())
    record.git = order.git
    outcome = f"computed in {record.wall_seconds:.1f} s"
    if kept and (again := cache.with_copies(kept.record, bulky=True)).is_whole:
        # Only absent outputs were wanted, and they are the same. The measured times stay the
        # earlier ones, so that nothing made from those goes stale.
        cache.restore(again)
        return outcome
    cache.keep(record)
    if kept and any(
        record.outputs[name].sha256 != kept.record.outputs[name].sha256 for name in order.relied_on
    ):
        raise UserError(
            "its result had to be made again, and came out different, so what was made from the "
            "earlier one is out of date. Run the same command again to rebuild that too."
        )
    write_record(root, record)
    return outcome


def main(run: str, record: str, threads: str, log_file: str) -> None:
    """``run`` is the frozen run's folder, and ``record`` the path of the job's record."""
    limit_threads(int(threads))
    order: Order = read_stored(Path(run), record)
    log.setLevel(logging.INFO)
    for handler, form in (
        (logging.FileHandler(log_file, encoding="utf-8"), "%(asctime)s %(message)s"),
        (logging.StreamHandler(), f"{order.job.id}: %(message)s"),
    ):
        handler.setFormatter(logging.Formatter(form))
        log.addHandler(handler)
    note = Path(run, value_digest(record) + FAILED)

    def note_failure(cause: str) -> None:
        with suppress(OSError):  # a full disk must not hide the cause
            note.write_bytes(f"{order.job.id} ({log_file}):\n{cause}".encode(errors="replace"))

    note_failure(KILLED)
    try:
        outcome = fulfil(order, int(threads))
    except Exception as error:
        cause = str(error) if isinstance(error, UserError) else traceback.format_exc().rstrip()
        log.error(cause)
        note_failure(cause)
        sys.exit(1)
    _remove_leftovers(Path(order.root), order.job)
    note.unlink(missing_ok=True)
    log.info(f"{outcome} ({count_finished(Path(run), record)})")
    sys.stdout.flush()
    os._exit(0)  # unloading torch takes longer than many jobs do
