"""Copying what may be shared of a study to results/published."""

import shutil
from pathlib import Path

from echolevel.commands.manifest import MANIFEST, Manifest
from echolevel.errors import UserError
from echolevel.files import atomic, write_json, write_text
from echolevel.records.chain import jobs_behind
from echolevel.records.digests import file_digest
from echolevel.records.record import Output, Record, copy_sharing_code, job_ids, read_record
from echolevel.report.catalogue import DEMO, FREE_ARCHIVE, PICTURES, stands_in
from echolevel.report.page import Item, on_the_page, render
from echolevel.report.paper.typeset import typeset

LIMIT = 30_000_000
#: The results that hold no pixel of a dataset's images or of people's masks.
SHAREABLE = (".json", ".csv", ".summary.npz", ".masks.npz", ".human.npz")


def _may_be_shown(study: Path, report: Record) -> bool:
    """A picture must be of the built-in nuclei, not of a user's folder with that name."""
    if report.settings["part"] not in PICTURES:
        return True
    return f"download_archive/{FREE_ARCHIVE}" in jobs_behind(study, [report])


def _counts(records: dict[str, Record]) -> list[Output]:
    """The shareable files that a job read: enough to remake the reports, or to train one more."""
    read = {entry.path for record in records.values() for entry in record.inputs.values()}
    outputs = (output for record in records.values() for output in record.outputs.values())
    return [o for o in outputs if o.path in read and o.path.endswith(SHAREABLE)]


def _copy(
    study: Path, target: Path, reports: list[Record], jobs: list[str], counts: list[Output]
) -> list[Item]:
    outputs = counts + [output for report in reports for output in report.outputs.values()]
    for output in outputs:
        if file_digest(study / output.path) != output.sha256:
            raise UserError(f"{study / output.path} was edited, so it cannot be published")
        (target / output.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(study / output.path, target / output.path)
    for job in jobs:
        copy_sharing_code(study, target, job)
    return [Item(target, report) for report in reports]


def publish(study: Path) -> Path:
    demo, target = study.with_name(DEMO), study.with_name("published")
    shown = on_the_page(study)
    withheld = {record.job for record in shown if not _may_be_shown(study, record)}
    results = [record for record in shown if record.job not in withheld]
    drawn = (read_record(demo, job) for job in job_ids(demo) if job.startswith("draw_figure/"))
    pictures = [r for r in drawn if stands_in(r.settings["part"], r.settings["dataset"])]
    if not pictures:
        raise UserError(
            f"{demo} has no pictures to stand in for the datasets'; run snakemake publish"
        )
    records = jobs_behind(study, shown)
    jobs = [job for job in records if job not in withheld]
    with atomic(target) as draft:
        items = _copy(study, draft, results, jobs, _counts(records))
        items += _copy(demo, draft / DEMO, pictures, list(jobs_behind(demo, pictures)), [])
        about = results[0].settings["about"]
        write_text(draft / "index.html", render(study.name, about, items, published=True))
        (draft / "paper.pdf").write_bytes(typeset(draft, items))
        paths = sorted(path for path in draft.rglob("*") if path.is_file())
        if (size := sum(path.stat().st_size for path in paths)) > LIMIT:
            raise UserError(f"the results would take {size:,} bytes, over the limit of {LIMIT:,}")
        files = {path.relative_to(draft).as_posix(): file_digest(path) for path in paths}
        manifest = Manifest(study=study.name, folders=[".", DEMO], files=files)
        write_json(draft / MANIFEST, manifest.model_dump())
    return target
