"""Making one result again, in a scratch folder, to see whether it comes out the same."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from echolevel.commands.audit import changed_code, planned_jobs
from echolevel.engine.runner import execute, limit_threads
from echolevel.errors import UserError
from echolevel.records.code import Code
from echolevel.records.digests import describe
from echolevel.records.job import Job, Link
from echolevel.records.record import record_of


def replay(path: Path, overrides: Mapping[str, Any]) -> bool:
    root, record, name = record_of(path)
    limit_threads(record["threads"])
    if name in ("timing", "crate"):
        raise UserError(f"{path} holds times read off the clock, which no replay can repeat")
    if files := changed_code(record, Code()):
        raise UserError(
            f"{path} was made with other code ({', '.join(files)}); "
            f"check out commit {record['git']['commit']}"
        )
    inputs = {key: Link(entry["path"], entry["job"]) for key, entry in record["inputs"].items()}
    if absent := [link.path for link in inputs.values() if not (root / link.path).exists()]:
        raise UserError(f"{path} cannot be replayed without its input {absent[0]}")
    today = (planned_jobs(root, overrides) or {}).get(record["job"])
    site = {"device": "cpu" if record["device"] == "cpu" else "cuda", "checkpoint_seconds": 1e9}
    own = any(not file.startswith("echolevel/") for file in record["code"]["files"])
    if today and today.key == record["key"]:
        site = today.site | site
    elif own or "files_sha256" in record["settings"]:
        raise UserError(
            f"{path} needs your own files as they were, and the config.yaml that names them"
        )
    if record["rule"] == "download_archive" and not site.get("copy"):
        site["copy"] = str(root / record["outputs"]["archive"]["path"])
    outputs = {key: entry["path"] for key, entry in record["outputs"].items()}
    job = Job(
        record["study"],
        record["job"],
        record["module"],
        record["settings"],
        record["code"]["files"],
        inputs,
        outputs,
        site,
        {},
    )
    with tempfile.TemporaryDirectory(prefix="echolevel-replay-") as scratch:
        again = execute(job, root, Path(scratch), record["threads"])
    return again["outputs"][name]["sha256"] == describe(root / outputs[name])["sha256"]
