"""The program of every job: check the inputs, run the stage, write the record."""

import gc
import logging
import os
import platform
import sys
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from echolevel import __version__
from echolevel.errors import UserError
from echolevel.files import read_json, remove
from echolevel.memory import peak_memory_mb
from echolevel.progress import log
from echolevel.records.digests import describe, value_digest
from echolevel.records.job import Job, record_path
from echolevel.records.record import Record, made_by, read_record, write_record
from echolevel.task import Task

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
KILLED = "it was killed before it could say why: cancelled, or out of memory or time"


def limit_threads(threads: int) -> None:
    """Call before importing any numerical library."""
    os.environ.update({f"{pool}_NUM_THREADS": str(threads) for pool in THREAD_POOLS})


def _verified_inputs(job: Job, root: Path) -> Record:
    """Hash each input, and refuse any that is not what its own job made."""
    made = {source: made_by(read_record(root, source)) for _, source in job.inputs.values()}
    inputs = {}
    for name, (path, source) in job.inputs.items():
        digest = made[source][path]
        if path != record_path(source) and describe(root / path)["sha256"] != digest:
            raise UserError(f"{root / path} is damaged or was edited; delete it and run again")
        inputs[name] = {"path": path, "job": source, "sha256": digest}
    return inputs


def _packages() -> dict[str, str]:
    """The version of every library that the job has loaded."""
    tops = {name: m for name, m in sys.modules.items() if "." not in name and name[0] != "_"}
    versions = {name: getattr(m, "__dict__", {}).get("__version__") for name, m in tops.items()}
    found = {n: str(v) for n, v in versions.items() if v and n not in sys.stdlib_module_names}
    return {
        "python": platform.python_version(),
        "echolevel": __version__,
        **dict(sorted(found.items())),
    }


def execute(job: Job, root: Path, target: Path, threads: int, start_up: float = 0) -> Record:
    """Run a job on the inputs in ``root``, with its outputs in ``target``. Return its record.

    ``start_up`` is the seconds that the job has already spent on starting Python.
    """
    started, begun = datetime.now(UTC), time.perf_counter() - start_up
    stage = _import_for_good(job.module)
    loaded = time.perf_counter()
    inputs = _verified_inputs(job, root)
    task = Task(
        settings=job.settings,
        inputs={name: root / link.path for name, link in job.inputs.items()},
        outputs={name: target / path for name, path in job.outputs.items()},
        site=job.site,
        threads=threads,
        root=root,
        scratch=_checkpoints(target, job) / value_digest([job.key, inputs])[:16],
        events=target / "logs" / "tensorboard" / job.id,
    )
    checked = time.perf_counter()
    stage.run(task)
    computed = time.perf_counter()
    outputs = {
        name: {"path": path, **describe(target / path)} for name, path in job.outputs.items()
    }
    ended = time.perf_counter()
    return {
        "study": job.study,
        "job": job.id,
        "rule": job.rule,
        "module": job.module,
        "settings": job.settings,
        "seed": job.settings.get("seed"),
        "key": job.key,
        "code": {"sha256": value_digest(job.code), "files": job.code},
        "inputs": inputs,
        "outputs": outputs,
        "cells": task.cells,
        "packages": _packages(),
        "device": task.device,
        "threads": threads,
        "slurm_job_id": os.environ.get("SLURM_JOB_ID"),
        "started": started.isoformat(timespec="seconds"),
        "wall_seconds": round(ended - begun, 3),
        "import_seconds": round(loaded - begun, 3),
        "hashing_seconds": round(checked - loaded + ended - computed, 3),
        "peak_memory_mb": peak_memory_mb(),
    }


def _import_for_good(name: str) -> ModuleType:
    """What an import creates lasts as long as the job, so the collector need not search it."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _checkpoints(root: Path, job: Job) -> Path:
    """Outside the declared outputs, which Snakemake deletes before every attempt."""
    return root / ".checkpoints" / job.id.replace("/", ".")


def main(run: str, record: str, threads: str, log_file: str) -> None:
    """``run`` is the frozen plan's folder, and ``record`` the path of the job's record."""
    plan: dict[str, Any] = read_json(Path(run, "plan.json"))
    _, study, _, name = record.removesuffix(".json").split("/", 3)
    job, root = Job.from_json(plan["jobs"][f"{study}/{name}"]), Path("results", study)
    limit_threads(int(threads))
    log.setLevel(logging.INFO)
    for handler, form in (
        (logging.FileHandler(log_file, encoding="utf-8"), "%(asctime)s %(message)s"),
        (logging.StreamHandler(), f"{job.id}: %(message)s"),
    ):
        handler.setFormatter(logging.Formatter(form))
        log.addHandler(handler)

    note = Path(run, f"{value_digest(record)}.failed")

    def leave(cause: str) -> None:
        with suppress(OSError):  # a full disk must not hide the cause
            note.write_bytes(f"{job.id} ({log_file}):\n{cause}".encode(errors="replace"))

    leave(KILLED)
    try:
        fields = execute(job, root, root, int(threads), start_up=time.process_time())
        write_record(root, fields | {"git": plan["git"]})
    except Exception as error:
        cause = str(error) if isinstance(error, UserError) else traceback.format_exc().rstrip()
        log.error(cause)
        leave(cause)
        sys.exit(1)
    remove(_checkpoints(root, job))
    note.unlink(missing_ok=True)
    sys.stdout.flush()
    os._exit(0)  # unloading torch takes longer than many jobs do
