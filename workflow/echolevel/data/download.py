"""The download stage: fetch an official archive, or take the user's copy of it."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

import pooch
from requests import RequestException

from echolevel.config.data import DownloadSettings
from echolevel.errors import UserError
from echolevel.files import atomic, write_json
from echolevel.task import Task

RETRIES = 3


def run(task: Task, settings: DownloadSettings) -> None:
    name, url, copy = settings.name, str(task.site.url), task.site.copy
    official, supplied = settings.official_sha256, settings.supplied_sha256
    with atomic(task.outputs["archive"]) as draft:
        if copy or supplied:
            _copy(copy, draft, name)
        else:
            _download(url, official, draft, name)
        digest = pooch.file_hash(str(draft))
        if copy and digest != (supplied or official or digest):
            raise UserError(f"{copy} changed after the run was planned; run again")
        if fault := _fault(draft, name):
            raise UserError(f"{copy or url} is not a whole archive ({fault}). {_advice(name)}")
    if digest == official or not supplied:
        origin = "official" if official else "official address, no checksum known"
    else:
        origin = "not official" if official else "local copy, no checksum known"
    write_json(task.outputs["origin"], {"name": name, "sha256": digest, "origin": origin})


def _advice(name: str) -> str:
    return f"Put a whole copy of {name} in a folder, and run again with --config archives=FOLDER."


def _copy(source: str | None, draft: Path, name: str) -> None:
    if source is None:
        raise UserError(f"this study was built from a local copy. {_advice(name)}")
    shutil.copyfile(source, draft)


def _download(url: str, sha256: str | None, draft: Path, name: str) -> None:
    source = pooch.create(
        path=draft.parent,
        base_url="",
        registry={draft.name: sha256},
        urls={draft.name: url},
        retry_if_failed=RETRIES,
    )
    try:
        source.fetch(draft.name, downloader=pooch.HTTPDownloader(progressbar=True, timeout=60))
    except (RequestException, ValueError) as error:
        raise UserError(f"could not download {url}: {error}\n{_advice(name)}") from error


def _fault(path: Path, name: str) -> str | None:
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
