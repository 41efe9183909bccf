"""The paper of a study's folder, or of the published results."""

from pathlib import Path

from echolevel.commands.manifest import MANIFEST, read_manifest
from echolevel.files import atomic
from echolevel.records.job import is_report
from echolevel.records.record import job_ids, read_record, require_study
from echolevel.report.catalogue import MASKS_ALONE
from echolevel.report.page import Item, on_the_page
from echolevel.report.paper.typeset import typeset


def _items(root: Path) -> list[Item]:
    if not (root / MANIFEST).exists():
        shown = (r for r in on_the_page(root) if not r.settings["part"].endswith(MASKS_ALONE))
        return [Item(root, record) for record in shown]
    folders = (root / name for name in read_manifest(root).folders)
    jobs = (Item(folder, read_record(folder, job)) for folder in folders for job in job_ids(folder))
    return [item for item in jobs if is_report(item.record.module)]


def write_paper(root: Path, out: Path) -> None:
    require_study(root)
    pdf = typeset(root, _items(root))
    with atomic(out) as draft:
        draft.write_bytes(pdf)
