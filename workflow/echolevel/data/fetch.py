"""Downloading a file over HTTP, going on from where an earlier attempt broke off."""

import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests

from echolevel.progress import Progress, log

#: An address is given up after this many attempts in a row that bring nothing new.
ATTEMPTS = 3
TIMEOUTS = (15, 60)  # seconds to connect, and to wait for the next bytes
CHUNK = 2**16
MAGIC = (b"PK", b"\x1f\x8b")  # how a zip file and a gzip file begin


class DownloadError(Exception):
    pass


def fetch(urls: list[str], partial: Path, fault: Callable[[Path], str | None]) -> None:
    """Complete ``partial`` from the first address whose file has no ``fault``.

    If none has, what arrived of an unfinished file stays in ``partial`` for the next call.
    """
    causes = []
    for url in urls:
        try:
            resumed = _size(partial) > 0
            _complete(url, partial)
            if (cause := fault(partial)) and resumed:  # the earlier bytes may be to blame
                partial.unlink()
                _complete(url, partial)
                cause = fault(partial)
            if not cause:
                return
            partial.unlink()
        except (requests.RequestException, DownloadError) as error:
            cause = str(error)
        causes.append(f"{url}: {cause}")
    raise DownloadError("\n  ".join(causes))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _complete(url: str, partial: Path) -> None:
    failures, furthest = 0, _size(partial)
    while True:
        try:
            return _request_rest(url, partial)
        except requests.RequestException as error:
            failures = 0 if _size(partial) > furthest else failures + 1
            furthest = max(furthest, _size(partial))
            status = getattr(error.response, "status_code", None)
            if failures == ATTEMPTS or status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise
            log.info(f"trying {url} again, with {_size(partial):,} bytes in hand: {error}")
            time.sleep(2**failures)


def _request_rest(url: str, partial: Path) -> None:
    start = _size(partial)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUTS) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # there is no more
        response.raise_for_status()
        chunks = response.iter_content(CHUNK)
        first = next(chunks, b"")
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            # The server starts from the beginning. A sign-in page must not replace what is here.
            if not first.startswith(MAGIC):
                raise DownloadError(f"it sent no archive, but {first[:40]!r}")
            start = 0
        total = start + int(response.headers.get("Content-Length", 0))
        progress = Progress("kB", total // 1000, start // 1000)
        with partial.open("ab" if start else "wb") as file:
            file.write(first)
            for chunk in chunks:
                file.write(chunk)
                if total > start:
                    progress.update(file.tell() // 1000)
