"""Checking a results folder against its records, and the records against today's project."""

import os
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from echolevel.commands.manifest import MANIFEST, read_manifest
from echolevel.engine.today import Today
from echolevel.errors import UserError
from echolevel.records.code import Code
from echolevel.records.digests import file_digest, is_litter
from echolevel.records.job import Job, is_report, record_path
from echolevel.records.record import (
    DamagedRecord,
    Output,
    Record,
    job_ids,
    read_record,
    require_study,
)
from echolevel.records.staleness import (
    UNSET,
    Change,
    changed_code,
    changed_files,
    changed_inputs,
    changed_job,
    changed_settings,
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


def _sound_records(root: Path, findings: Findings) -> list[Record]:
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


def _check_outputs(root: Path, outputs: list[Output], findings: Findings) -> None:
    def faults(output: Output) -> list[str]:
        try:
            changes = list(changed_files(root, output, file_digest))
        except OSError as error:
            return [f"damaged: {root / output.path} ({error.strerror})"]
        return [f"{FILE_FAULTS[change.kind]}: {root / change.text}" for change in changes]

    with ThreadPoolExecutor(4) as pool:
        findings.faults += (fault for found in pool.map(faults, outputs) for fault in found)
    findings.files += sum(len(output.stored_files()) for output in outputs)


def _check_for_strangers(root: Path, known: set[str], findings: Findings) -> None:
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


def _as_built(today: Today, records: list[Record]) -> Today:
    """Narrowed to the datasets and models that have results, as ``only_models`` would."""
    trained = [r.job.split("/")[1:3] for r in records if r.rule == "train_model"]
    datasets, models = ({pair[i].partition("+")[0] for pair in trained} for i in (0, 1))
    only = {"only_datasets": sorted(datasets), "only_models": sorted(models)} if trained else {}
    return today._replace(overrides=today.overrides | only)


def _changes_today(
    root: Path, records: list[Record], today: Today, findings: Findings
) -> dict[str, list[Change]]:
    """By job, how today's project would make it differently."""
    jobs: dict[str, Job] | None = None
    try:
        jobs = today.jobs(root.parent, root.name)
    except UserError as error:
        findings.faults.append(f"today's settings cannot be read: {error}")
    if jobs is None:
        findings.remarks.append("Settings were not compared: no config.yaml has this study.")
        code = Code()
        return {r.job: list(changed_code(r, code.current(r.valid_code))) for r in records}
    built = {record.job for record in records}
    unbuilt = [name for name in jobs if name not in built and name != "export_crate/crate"]
    findings.unbuilt = len(unbuilt)
    findings.remark(f"{len(unbuilt)} of {len(jobs) - 1} jobs have no result", unbuilt)
    narrowed: dict[str, Job] = {}
    if any(name.startswith("train_model/") for name in unbuilt):
        with suppress(UserError):  # a model or a dataset with results has left the study
            narrowed = _as_built(today, records).jobs(root.parent, root.name) or {}
    changes, partial = {}, []
    for record in (record for record in records if record.job in jobs):
        changes[record.job] = found = list(changed_job(record, jobs[record.job]))
        if found and is_report(record.module):
            least = changed_job(record, narrowed.get(record.job, jobs[record.job]))
            if all(change.kind == "more inputs" for change in least):
                partial.append(record.job)
                found.clear()
    findings.remark("Made from only some of the study's models or datasets", partial)
    findings.remark(
        "Left from earlier settings, and no longer in the study", sorted(built - {*jobs})
    )
    return changes


def _audit_study(root: Path, today: Today, findings: Findings) -> None:
    records = _sound_records(root, findings)
    present: list[Output] = []
    absent: list[Output] = []
    for record in records:
        for name, output in record.outputs.items():
            # All of data/ and archives/ may be deleted, but not one file of a store.
            optional = name in record.absent or output.path.startswith(("data/", "archives/"))
            (absent if optional and not (root / output.path).exists() else present).append(output)
    _check_outputs(root, present, findings)
    findings.remark("Not here, and made again when needed", (output.path for output in absent))
    known = {*map(record_path, job_ids(root)), *(output.path for output in present)}
    _check_for_strangers(root, known, findings)
    changes = _changes_today(root, records, today, findings)
    for record in records:
        for kind in ("code", "settings", "inputs"):
            texts = [c.text for c in changes.get(record.job, []) if c.kind.endswith(kind)]
            findings.faults += [
                f"made with other {kind} ({listed(texts)}): {root / output.path}"
                for output in record.outputs.values()
                if texts
            ]


def _audit_published(root: Path, today: Today, findings: Findings) -> None:
    """Large intermediates are absent by design, and the project may have moved on since."""
    manifest, code = read_manifest(root), Code()
    absent: Counter[str] = Counter()
    moved: list[Change] = []
    recorded: set[str] = set()
    for folder in manifest.folders:
        records = _sound_records(root / folder, findings)
        outputs = {Path(folder, o.path).as_posix(): o for r in records for o in r.outputs.values()}
        _check_outputs(
            root / folder, [o for n, o in outputs.items() if n in manifest.files], findings
        )
        absent.update(
            o.path.partition("/")[0] for n, o in outputs.items() if n not in manifest.files
        )
        recorded |= outputs.keys()
        moved += (c for r in records for c in changed_code(r, code.current(r.valid_code)))
        if folder == ".":
            findings.remarks.append(_settings_since(root, manifest.study, records, today))
    others = [
        Output(
            path=name,
            sha256=digest,
            bytes=(root / name).stat().st_size if (root / name).exists() else 0,
        )
        for name, digest in manifest.files.items()
        if name not in recorded
    ]
    _check_outputs(root, others, findings)
    _check_for_strangers(root, {*manifest.files, MANIFEST}, findings)
    counts = ", ".join(f"{count} under {kind}/" for kind, count in sorted(absent.items()))
    findings.remarks += [
        f"Not published, so not checked beyond their digests in the records: {counts}.",
        f"The code has moved on since, in: {listed(sorted(c.text for c in moved), 12)}."
        if moved
        else "The code that made these results is today's.",
    ]


def _settings_since(root: Path, study: str, records: list[Record], today: Today) -> str:
    try:
        jobs = today.jobs(root.parent, study)
    except UserError as error:
        return f"Settings were not compared, because today's cannot be read: {error}"
    if jobs is None:
        return f"Settings were not compared: no config.yaml has the study {study}."
    # Which copy of an archive this machine has is no setting, and nor is a key that is new.
    computed = [r for r in records if r.rule != "download_archive" and not is_report(r.module)]
    changes = [
        change.text
        for record in computed
        if record.job in jobs
        for change in changed_settings(record, jobs[record.job].settings)
        if UNSET not in change.text
    ]
    changes += [f"{r.job} has left the study" for r in computed if r.job not in jobs]
    published = {record.job for record in records}
    changes += [
        f"{j} is not published" for j in jobs if j.startswith("train") and j not in published
    ]
    if changes:
        return f"The settings have moved on since: {listed(changes, 8)}."
    return "The settings that made these results are today's."


def audit(root: Path, today: Today | None = None) -> Findings:
    root = root.resolve() if root.name in ("", "..") else root
    require_study(root)
    findings = Findings()
    check = _audit_published if (root / MANIFEST).exists() else _audit_study
    check(root, today or Today(), findings)
    findings.faults = list(dict.fromkeys(findings.faults))
    return findings


def to_text(root: Path, findings: Findings) -> str:
    outcome = f"FAILED, with {len(findings.faults)} faults" if findings.faults else "passed"
    summary = (
        f"Audit {outcome}: {findings.files} files of {root} against {findings.records} records."
    )
    if findings.unbuilt:
        summary += f" The study is INCOMPLETE: {findings.unbuilt} jobs are missing."
    return "\n".join([*findings.faults, *findings.remarks, summary])
