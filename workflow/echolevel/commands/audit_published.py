"""Auditing results/published."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from echolevel.commands.audit_files import (
    Findings,
    check_for_strangers,
    check_outputs,
    sound_records,
)
from echolevel.commands.manifest import MANIFEST, read_manifest
from echolevel.engine.today import Today
from echolevel.errors import UserError
from echolevel.records.code import Code
from echolevel.records.digests import file_digest
from echolevel.records.job import is_report
from echolevel.records.record import (
    Record,
)
from echolevel.records.staleness import (
    UNSET,
    Change,
    changed_code,
    changed_settings,
    listed,
)


def audit_published(root: Path, today: Today, findings: Findings) -> None:
    """Large intermediates are absent by design, and the project may have moved on since."""
    manifest, code = read_manifest(root), Code()
    absent: Counter[str] = Counter()
    moved: list[Change] = []
    recorded: set[str] = set()
    for folder in manifest.folders:
        records = sound_records(root / folder, findings)
        outputs = {Path(folder, o.path).as_posix(): o for r in records for o in r.outputs.values()}
        check_outputs(
            root / folder, [o for n, o in outputs.items() if n in manifest.files], findings
        )
        absent.update(
            o.path.partition("/")[0] for n, o in outputs.items() if n not in manifest.files
        )
        recorded |= outputs.keys()
        moved += (c for r in records for c in changed_code(r, code.current(r.valid_code)))
        if folder == ".":
            findings.remarks += _settings_since(root, manifest.study, records, today)
    for name in sorted(manifest.files.keys() - recorded):  # the page, and the records themselves
        if not (root / name).is_file():
            findings.faults.append(f"missing: {root / name}")
        elif file_digest(root / name) != manifest.files[name]:
            findings.faults.append(f"edited or damaged: {root / name}")
        findings.files += 1
    check_for_strangers(root, {*manifest.files, MANIFEST}, findings)
    counts = ", ".join(f"{count} under {kind}/" for kind, count in sorted(absent.items()))
    findings.remarks += [
        f"Not published, so not checked beyond their digests in the records: {counts}.",
        f"The code has moved on since, in: {listed(sorted(c.text for c in moved), 12)}."
        if moved
        else "The code that made these results is today's.",
    ]


def _settings_since(root: Path, study: str, records: list[Record], today: Today) -> Iterator[str]:
    try:
        today, absent = today.without_absent_folders(root.parent, study)
        jobs = today.jobs(root.parent, study)
    except UserError as error:
        yield f"Settings were not compared, because today's cannot be read: {error}"
        return
    if jobs is None:
        yield f"Settings were not compared: no config.yaml has the study {study}."
        return
    # Which copy of an archive this machine has is no setting, and nor is a key that is new.
    computed = [r for r in records if r.rule != "download_archive" and not is_report(r.module)]
    if unseen := {r.job.split("/")[1] for r in computed} & {*absent}:
        yield f"Settings were not compared for {listed(sorted(unseen))}, whose images are not here."
        computed = [r for r in computed if r.job.split("/")[1] not in unseen]
    changes = [
        change.text
        for record in computed
        if record.job in jobs
        for change in changed_settings(record, jobs[record.job].settings)
        if UNSET not in change.text
    ]
    changes += [f"{r.job} has left the study" for r in computed if r.job not in jobs]
    if changes:
        yield f"The settings have moved on since: {listed(changes, 8)}."
    else:
        yield "The settings that made these results are today's."
    published = {record.job for record in records}
    if lacking := [j for j in jobs if j.startswith(("train", "fit")) and j not in published]:
        yield f"Only a part of the study is published. It lacks: {listed(lacking)}."
