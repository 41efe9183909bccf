"""Downloads, from a server of our own on loopback."""

import hashlib
import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from echolevel.config.data import DownloadSettings
from echolevel.data import download
from echolevel.errors import UserError
from echolevel.task import Site, Task


def make_archive():
    buffer, member = io.BytesIO(), tarfile.TarInfo("data.bin")
    member.size = 50_000
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(os.urandom(member.size)))
    return buffer.getvalue()


WHOLE = make_archive()
DIGEST = hashlib.sha256(WHOLE).hexdigest()
ANSWERS = {
    "whole": (200, WHOLE, len(WHOLE)),
    "error": (503, b"busy", 4),
    "page": (200, b"<html>Sign in</html>", 20),
    "dropped": (200, WHOLE[:9000], len(WHOLE)),
    "short": (200, WHOLE[:9000], 9000),
}


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Runs the stage against a server that gives these answers in turn, and repeats the last."""
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = ANSWERS[script.pop(0) if len(script) > 1 else script[0]]
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def run(*answers, official=DIGEST, copy=None):
        script[:] = answers
        settings = DownloadSettings(
            name="a.tgz",
            official_sha256=official,
            supplied_sha256=copy and hashlib.sha256(copy.read_bytes()).hexdigest(),
        )
        site = Site(url=f"http://127.0.0.1:{server.server_port}/a.tgz", copy=copy and str(copy))
        outputs = {"archive": tmp_path / "out/a.tgz", "origin": tmp_path / "out/a.json"}
        download.run(Task({}, outputs, site), settings)
        assert outputs["archive"].read_bytes() == WHOLE
        return json.loads(outputs["origin"].read_text())

    yield run
    server.shutdown()
    server.server_close()


def test_retries_until_the_archive_is_whole(fetch):
    origin = fetch("error", "dropped", "whole")
    assert origin == {"name": "a.tgz", "sha256": DIGEST, "origin": "official"}


@pytest.mark.parametrize("official", [DIGEST, None], ids=["checksum", "none"])
@pytest.mark.parametrize("answer", ["error", "page", "dropped", "short"])
def test_a_bad_download_leaves_nothing_and_says_what_to_do(answer, official, fetch, tmp_path):
    with pytest.raises(UserError, match="archives=FOLDER"):
        fetch(answer, official=official)
    assert not list((tmp_path / "out").iterdir())


def test_a_local_copy_is_accepted_and_labelled(fetch, tmp_path):
    (copy := tmp_path / "copy.tgz").write_bytes(WHOLE)
    assert fetch("error", copy=copy)["origin"] == "official"
    assert fetch("error", official="0" * 64, copy=copy)["origin"] == "not official"
    copy.write_bytes(WHOLE[:9000])
    with pytest.raises(UserError, match="not a whole archive"):
        fetch("error", copy=copy)
