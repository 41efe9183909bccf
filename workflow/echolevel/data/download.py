"""The download stage: fetch an official archive, or take the user's copy of it."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from functools import partial
from pathlib import Path

from filelock import FileLock

from echolevel.config.data import DownloadSettings
from echolevel.data.fetch import DownloadError, fetch
from echolevel.data.shared_archives import link
from echolevel.errors import UserError
from echolevel.files import atomic, write_json
from echolevel.records.digests import file_digest
from echolevel.task import Site, Task


def run(task: Task, settings: DownloadSettings) -> None:
    name, site, archive = settings.name, task.site, task.outputs["archive"]
    official, supplied = settings.official_sha256, settings.supplied_sha256
    wanted = supplied or official or (file_digest(Path(site.copy)) if site.copy else None)
    if site.shared is None:  # a replay, which must not write into the project
        _copy(site.copy, archive, name, wanted)
    else:
        if _fault(shared := Path(site.shared), name, wanted):
            _provide(shared, site, settings, wanted)
        link(shared, archive)
    digest = file_digest(archive)
    if digest == official or not supplied:
        origin = "official" if official else "official address, no checksum known"
    else:
        origin = "not official" if official else "local copy, no checksum known"
    write_json(task.outputs["origin"], {"name": name, "sha256": digest, "origin": origin})


def _advice(name: str) -> str:
    return f"Put a whole copy of {name} in a folder, and run again with --config archives=FOLDER."


def _provide(shared: Path, site: Site, settings: DownloadSettings, sha256: str | None) -> None:
    name, unfinished = settings.name, shared.with_name(f"{shared.name}.part")
    try:
        with FileLock(shared.with_name(f".{shared.name}.lock")):
            if not _fault(shared, name, sha256):  # another study has just fetched it
                return
            if site.copy or settings.supplied_sha256:
                _copy(site.copy, shared, name, sha256)
                unfinished.unlink(missing_ok=True)
            else:
                fetch(site.urls, unfinished, partial(_fault, name=name, sha256=sha256))
                unfinished.replace(shared)
    except DownloadError as error:
        resume = "The next run goes on from what has arrived. " if unfinished.exists() else ""
        raise UserError(f"could not download {name}:\n  {error}\n{resume}{_advice(name)}") from None
    except OSError as error:
        raise UserError(f"cannot store {name} in {shared.parent}: {error}") from error


def _copy(source: str | None, target: Path, name: str, sha256: str | None) -> None:
    if source is None:
        raise UserError(f"this study was built from a local copy. {_advice(name)}")
    with atomic(target) as draft:
        shutil.copyfile(source, draft)
        if file_digest(draft) != sha256:
            raise UserError(f"{source} changed after the run was planned; run again")
        if damage := _damage(draft, name):
            raise UserError(f"{source} is not a whole archive ({damage}). {_advice(name)}")


def _fault(path: Path, name: str, sha256: str | None) -> str | None:
    """Why the file is not the archive that is wanted."""
    if not path.exists():
        return "it is missing"
    if sha256 is None:
        return f"it is not a whole archive ({damage})" if (damage := _damage(path, name)) else None
    return (
        None if (found := file_digest(path)) == sha256 else f"its SHA-256 is {found}, not {sha256}"
    )


def _damage(path: Path, name: str) -> str | None:
    """Read the archive to its end: without a checksum, nothing else shows that it was cut."""
    try:
        if name.lower().endswith(".zip"):
            with zipfile.ZipFile(path) as archive:
                return f"{bad} is damaged" if (bad := archive.testzip()) else None
        with gzip.open(path) as stream:
            tarfile.TarInfo.frombuf(stream.read(tarfile.BLOCKSIZE), "utf-8", "replace")
            while stream.read(2**20):
                pass
    except (zipfile.BadZipFile, gzip.BadGzipFile, tarfile.TarError, EOFError, zlib.error) as error:
        return str(error)
    return None
