"""Freeing the space that kept results and old frozen runs take."""

from pathlib import Path

from echolevel.data import shared_archives
from echolevel.engine.frozen import STATE
from echolevel.errors import UserError
from echolevel.files import PARTIAL, remove
from echolevel.records.cache import FOLDER
from echolevel.records.digests import files_in
from echolevel.records.record import job_ids, read_record_if_sound


def _unused(results: Path) -> list[Path]:
    """The kept files, less those of the results that some study holds."""
    studies = (path.parent for path in results.glob("*/provenance"))
    records = [r for s in studies for job in job_ids(s) if (r := read_record_if_sound(s, job))]
    used = {f"{record.fingerprint}.json" for record in records}
    used |= {output.sha256 for record in records for output in record.outputs.values()}
    # Downloads stay, since one may have taken an hour. So does a user's copy that a study uses.
    supplied = results / shared_archives.FOLDER / shared_archives.SUPPLIED
    kept = [*(results / FOLDER).glob("*/*"), *supplied.glob("*")]
    return [path for path in kept if path.name not in used]


def _all_kept(results: Path) -> list[Path]:
    return [*(results / FOLDER).glob("*/*"), *(results / shared_archives.FOLDER).glob("*")]


def _own_bytes(path: Path) -> int:
    """Deleting a file that is also linked elsewhere frees nothing."""
    files = [file.stat() for file in (files_in(path).values() if path.is_dir() else [path])]
    return sum(status.st_size for status in files if status.st_nlink == 1)


def clean(project: Path, everything: bool, dry_run: bool) -> str:
    results = project / "results"
    if not results.is_dir():
        raise UserError(f"there is no {results}; name the folder in which you run snakemake")
    if any((project / ".snakemake/locks").glob("*.lock")):
        raise UserError(
            "Snakemake is at work in this folder. Wait for it, or if it was killed and its jobs "
            "have ended, run snakemake --unlock."
        )
    paths = _all_kept(results) if everything else _unused(results)
    paths += [*results.glob(f"[!.]*/**/{PARTIAL}*"), *(project / STATE).glob("run-*")]
    paths += (project / STATE).glob("code-*")
    size = sum(map(_own_bytes, paths))
    for path in [] if dry_run else paths:
        remove(path)
    return f"{'Would free' if dry_run else 'Freed'} {size / 1e6:,.1f} MB. No study lost a result."
