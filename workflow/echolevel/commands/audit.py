"""Checking a study against its records, and the records against today's project."""

from contextlib import suppress
from pathlib import Path

from echolevel.commands.audit_files import (
    Findings,
    check_for_strangers,
    check_outputs,
    sound_records,
)
from echolevel.commands.audit_published import audit_published
from echolevel.commands.manifest import MANIFEST
from echolevel.config.design import base_name
from echolevel.engine.today import Today
from echolevel.errors import UserError
from echolevel.records.code import Code
from echolevel.records.job import Job, is_report, record_path
from echolevel.records.record import (
    Output,
    Record,
    job_ids,
    require_study,
)
from echolevel.records.staleness import (
    Change,
    changed_code,
    changed_job,
    listed,
)


def _as_built(today: Today, records: list[Record]) -> Today:
    """Narrowed to the datasets and models that have results, as ``only_models`` would."""
    trained = [r.job.split("/")[1:3] for r in records if r.rule == "train_model"]
    datasets, models = ({base_name(pair[i]) for pair in trained} for i in (0, 1))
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
    records = sound_records(root, findings)
    present: list[Output] = []
    absent: list[Output] = []
    for record in records:
        for name, output in record.outputs.items():
            # All of data/ and archives/ may be deleted, but not one file of a store.
            optional = name in record.absent or output.path.startswith(("data/", "archives/"))
            (absent if optional and not (root / output.path).exists() else present).append(output)
    check_outputs(root, present, findings)
    findings.remark("Not here, and made again when needed", (output.path for output in absent))
    known = {*map(record_path, job_ids(root)), *(output.path for output in present)}
    check_for_strangers(root, known, findings)
    changes = _changes_today(root, records, today, findings)
    for record in records:
        for kind in ("code", "settings", "inputs"):
            texts = [c.text for c in changes.get(record.job, []) if c.kind.endswith(kind)]
            findings.faults += [
                f"made with other {kind} ({listed(texts)}): {root / output.path}"
                for output in record.outputs.values()
                if texts
            ]


def audit(root: Path, today: Today | None = None) -> Findings:
    root = root.resolve() if root.name in ("", "..") else root
    require_study(root)
    findings = Findings()
    check = audit_published if (root / MANIFEST).exists() else _audit_study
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
