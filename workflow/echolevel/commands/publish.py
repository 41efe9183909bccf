"""Copying what may be shared of a study to results/published."""

import shutil
from pathlib import Path

from echolevel.commands.audit import MANIFEST, MANIFEST_FORMAT
from echolevel.errors import UserError
from echolevel.files import atomic, write_json, write_text
from echolevel.records.digests import describe, file_digest
from echolevel.records.job import record_path
from echolevel.records.record import Record, chain, job_ids, read_record
from echolevel.report.catalogue import DEMO, PICTURES, SAMPLES, SHOWN
from echolevel.report.page import Item, render

LIMIT = 10_000_000
REMARK = (
    "The image databases may not be passed on, so the example grids and the animation here come "
    "from the demo study, on the photographs that ship with scikit-image."
)


def _shown(study: Path) -> list[Record]:
    """The tables and figures on the study's page, in its order."""
    page = read_record(study, "write_page/index")
    jobs = dict.fromkeys(entry["job"] for entry in page["inputs"].values())
    return [read_record(study, job) for job in jobs if job.partition("/")[0] in SHOWN]


def _copy(source: Path, target: Path, records: list[Record]) -> list[Item]:
    names = {record_path(job["job"]) for record in records for job in chain(source, record)}
    for output in (output for record in records for output in record["outputs"].values()):
        if describe(source / output["path"])["sha256"] != output["sha256"]:
            raise UserError(f"{source / output['path']} was edited, so it cannot be published")
        names.add(output["path"])
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
    return [Item(target, record) for record in records]


def publish(study: Path) -> Path:
    demo, target = study.with_name(DEMO), study.with_name("published")
    results = [record for record in _shown(study) if record["settings"]["part"] not in PICTURES]
    drawn = (read_record(demo, job) for job in job_ids(demo) if job.partition("/")[0] in SHOWN)
    pictures = [
        r
        for r in drawn
        if r["settings"]["part"] in PICTURES and r["settings"]["dataset"] == SAMPLES
    ]
    if not pictures:
        raise UserError(
            f"{demo} has no pictures to stand in for the datasets'; run snakemake publish"
        )
    with atomic(target) as draft:
        items = _copy(study, draft, results) + _copy(demo, draft / DEMO, pictures)
        write_text(
            draft / "index.html", render(study.name, results[0]["settings"]["about"], items, REMARK)
        )
        paths = sorted(path for path in draft.rglob("*") if path.is_file())
        if (size := sum(path.stat().st_size for path in paths)) > LIMIT:
            raise UserError(f"the results would take {size:,} bytes, over the limit of {LIMIT:,}")
        files = {path.relative_to(draft).as_posix(): file_digest(path) for path in paths}
        manifest = {"format": MANIFEST_FORMAT, "study": study.name, "folders": [".", DEMO]}
        write_json(draft / MANIFEST, manifest | {"files": files})
    return target
