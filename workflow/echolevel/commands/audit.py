"""Checking a results folder against its records, and the records against today's project."""

import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from echolevel.engine.project import Project
from echolevel.errors import UserError
from echolevel.files import check_format, read_json
from echolevel.records.code import Code
from echolevel.records.digests import MARKER, file_digest
from echolevel.records.job import Job, record_path
from echolevel.records.record import (
    DamagedRecord,
    Record,
    job_ids,
    made_by,
    read_record,
    stored_files,
)

MANIFEST, MANIFEST_FORMAT = "publish.json", 1
UNRECORDED = ("logs", ".checkpoints")
LITTER = (MARKER, ".DS_Store", "Thumbs.db")


@dataclass
class Findings:
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    files: int = 0
    records: int = 0


def planned_jobs(root: Path, overrides: Mapping[str, Any]) -> dict[str, Job] | None:
    """Today's jobs for this folder, or None if it does not lie in a project."""
    project = root.absolute().parents[1] if root.absolute().parent.name == "results" else None
    if project is None or not (project / "config.yaml").is_file():
        return None
    found = Project(project, overrides)
    return found.jobs(root.name).by_id if root.name in found.configuration.studies else None


def changed_code(record: Record, code: Code) -> list[str]:
    """The package's files that the job used and that differ today."""
    used = {k: v for k, v in record["code"]["files"].items() if k.startswith("echolevel/")}
    return [k for k, digest in used.items() if k not in code.files or code.read(k)[0] != digest]


def _sound_records(root: Path, findings: Findings) -> dict[str, Record]:
    """Read the records, and check that each one's inputs are another's outputs."""
    records = {}
    for job in job_ids(root):
        try:
            records[job] = read_record(root, job)
        except DamagedRecord as error:
            findings.faults.append(f"damaged: {error}")
    made = {path: digest for record in records.values() for path, digest in made_by(record).items()}
    for record in records.values():
        for entry in record["inputs"].values():
            if entry["path"] not in made:
                findings.faults.append(f"no record: {root / entry['path']}, an input of other jobs")
            elif made[entry["path"]] != entry["sha256"]:
                findings.faults += [
                    f"stale: {root / output['path']} was made from an earlier {entry['path']}"
                    for output in record["outputs"].values()
                ]
    findings.records += len(records)
    return records


def _check_files(root: Path, expected: dict[str, str | None], findings: Findings) -> None:
    """``expected`` has every file that may be there, with its digest where one is to be checked."""

    def fault(name: str) -> str | None:
        try:
            same = expected[name] is None or file_digest(root / name) == expected[name]
        except FileNotFoundError:
            return f"missing: {root / name}"
        except OSError as error:
            return f"damaged: {root / name} ({error.strerror})"
        return None if same else f"edited or damaged: {root / name}"

    with ThreadPoolExecutor(4) as pool:
        findings.faults += filter(None, pool.map(fault, expected))
    findings.files += sum(digest is not None for digest in expected.values())
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(f for f in folders if Path(parent) != root or f not in UNRECORDED)
        for path in (Path(parent, name) for name in sorted(names) if name not in LITTER):
            if path.relative_to(root).as_posix() not in expected:
                findings.faults.append(f"unrecorded: {path}")


def _recorded_files(records: dict[str, Record]) -> dict[str, str]:
    outputs = (output for record in records.values() for output in record["outputs"].values())
    return {k: file["sha256"] for output in outputs for k, file in stored_files(output).items()}


def _difference(record: Record, today: dict[str, Job] | None, code: Code) -> str | None:
    """How today's project would make this job differently."""
    if today is None:
        files = changed_code(record, code)
        return f"other code ({', '.join(files)})" if files else None
    if (job := today.get(record["job"])) is None:
        return "other settings (the study no longer has this job)"
    for kind, then, now in (
        ("code", record["code"]["files"], job.code),
        ("settings", record["settings"], job.settings),
        ("inputs", dict.fromkeys(record["inputs"], 1), dict.fromkeys(job.inputs, 1)),
    ):
        if keys := sorted(key for key in {*then, *now} if then.get(key) != now.get(key)):
            return f"other {kind} ({', '.join(keys[:4])}{', ...' * (len(keys) > 4)})"
    return None


def _audit_study(root: Path, overrides: Mapping[str, Any], findings: Findings) -> None:
    records = _sound_records(root, findings)
    _check_files(
        root, dict.fromkeys(map(record_path, job_ids(root))) | _recorded_files(records), findings
    )
    try:
        today = planned_jobs(root, overrides)
    except UserError as error:
        today = None
        findings.faults.append(f"today's settings cannot be read: {error}")
    if today is None:
        findings.remarks.append(
            "Settings were not compared: no config.yaml has this folder's study."
        )
    code = Code()
    for record in records.values():
        if difference := _difference(record, today, code):
            paths = (root / output["path"] for output in record["outputs"].values())
            findings.faults += [f"made with {difference}: {path}" for path in paths]


def _audit_published(root: Path, findings: Findings) -> None:
    """Large intermediates are absent by design, and the code may have moved on since."""
    manifest = read_json(root / MANIFEST)
    check_format(manifest.get("format"), MANIFEST_FORMAT, root / MANIFEST)
    expected: dict[str, str | None] = {**manifest["files"], MANIFEST: None}
    absent: Counter[str] = Counter()
    moved, code = set(), Code()
    for folder in manifest["folders"]:
        records = _sound_records(root / folder, findings)
        for name, digest in _recorded_files(records).items():
            if (path := Path(folder, name).as_posix()) in expected:
                expected[path] = digest
            else:
                absent[name.partition("/")[0]] += 1
        moved |= {file for record in records.values() for file in changed_code(record, code)}
    _check_files(root, expected, findings)
    counts = ", ".join(f"{count} under {kind}/" for kind, count in sorted(absent.items()))
    findings.remarks += [
        f"Not published, so not checked beyond their digests in the records: {counts}.",
        f"The code has moved on since, in: {', '.join(sorted(moved))}."
        if moved
        else "The code that made these results is today's.",
    ]


def audit(root: Path, overrides: Mapping[str, Any] | None = None) -> Findings:
    root = root.resolve() if root.name in ("", "..") else root
    if not job_ids(root):
        raise UserError(f"{root} is not a study's results: it has no provenance records")
    findings = Findings()
    if (root / MANIFEST).exists():
        _audit_published(root, findings)
    else:
        _audit_study(root, overrides or {}, findings)
    findings.faults = list(dict.fromkeys(findings.faults))
    return findings
