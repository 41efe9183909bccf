"""Downloads, from a server of our own on loopback."""

import hashlib
import io
import json
import os
import shutil
import signal
import stat
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from projects import CODE, Project, wait_for

from echolevel.commands.clean import clean
from echolevel.config.archives import ARCHIVES
from echolevel.config.data import DownloadSettings
from echolevel.data import download
from echolevel.data.fetch import ATTEMPTS, CHUNK
from echolevel.data.shared_archives import shared_path
from echolevel.errors import UserError
from echolevel.task import Site, Task


def make_archive():
    buffer, member = io.BytesIO(), tarfile.TarInfo("data.bin")
    member.size = 8 * CHUNK
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(os.urandom(member.size)))
    return buffer.getvalue()


WHOLE, OTHER = make_archive(), make_archive()
DIGEST = hashlib.sha256(WHOLE).hexdigest()
FIXED = {
    "error": (503, b"busy"),
    "gone": (404, b"not here"),
    "page": (200, b"<html>Sign in</html>"),
    "short": (200, WHOLE[:9000]),
    "other": (200, OTHER),
    "no ranges": (200, WHOLE),
}


class Handler(BaseHTTPRequestHandler):
    """Gives the server's answers in turn, and repeats the last."""

    def do_GET(self):
        server = self.server
        answer = server.answers.pop(0) if len(server.answers) > 1 else server.answers[0]
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        server.asked.append((self.path, start))
        rest = 416 if start >= len(WHOLE) else 206 if start else 200, WHOLE[start:]
        status, body = FIXED.get(answer, rest)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if answer == "stalled":
            self.wfile.write(body[: 2 * CHUNK])
            server.go_on.wait(60)
            body = body[2 * CHUNK :]
        self.wfile.write(body[:CHUNK] if answer == "dropped" else body)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.answers, server.asked, server.go_on = [], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    """Runs the stage for a study, with two addresses."""
    monkeypatch.setattr("echolevel.data.fetch.time", type("Clock", (), {"sleep": lambda _: None}))

    def run(*answers, official=DIGEST, copy=None, study="out"):
        server.answers[:] = answers
        digest = copy and hashlib.sha256(copy.read_bytes()).hexdigest()
        supplied = None if digest == official else digest
        settings = DownloadSettings(
            name="a.tgz", official_sha256=official, supplied_sha256=supplied
        )
        site = Site(
            urls=[f"{server.url}/new", f"{server.url}/old"],
            copy=copy and str(copy),
            shared=str(shared_path(tmp_path, "a.tgz", supplied)),
        )
        outputs = {"archive": tmp_path / study / "a.tgz", "origin": tmp_path / study / "a.json"}
        download.run(Task({}, outputs, site), settings)
        assert outputs["archive"].read_bytes() == WHOLE
        return json.loads(outputs["origin"].read_text())

    return run


def test_a_download_goes_on_for_as_long_as_it_gains(fetch, server):
    origin = fetch("error", *["dropped"] * (ATTEMPTS + 2), "whole")
    assert origin == {"name": "a.tgz", "sha256": DIGEST, "origin": "official"}
    assert server.asked[1:] == [("/new", i * CHUNK) for i in range(ATTEMPTS + 3)]


@pytest.mark.parametrize("answer", ["gone", "page", "short", "other"])
def test_the_next_address_is_tried(answer, fetch, server):
    fetch(answer, "whole")
    assert server.asked == [("/new", 0), ("/old", 0)]


@pytest.mark.parametrize("answer", ["error", "page"])
def test_the_next_run_goes_on_from_a_failed_one(answer, fetch, server):
    with pytest.raises(UserError, match="(?s)/new.*/old.*goes on from what has arrived"):
        fetch("dropped", answer)
    fetch("whole")
    assert server.asked[-1] == ("/new", CHUNK)


@pytest.mark.parametrize("official", [DIGEST, None], ids=["checksum", "none"])
@pytest.mark.parametrize(
    "left, answer, starts",
    [
        (OTHER[:5000], "whole", [5000, 0]),
        (WHOLE[:5000], "no ranges", [5000]),
        (WHOLE, "whole", [len(WHOLE)]),
    ],
    ids=["of another file", "no ranges", "complete"],
)
def test_any_unfinished_file_ends_whole(left, answer, starts, official, fetch, server, tmp_path):
    (tmp_path / ".archives").mkdir()
    (tmp_path / ".archives/a.tgz.part").write_bytes(left)
    fetch(answer, official=official)
    assert [start for _, start in server.asked] == starts


@pytest.mark.parametrize("official", [DIGEST, None], ids=["checksum", "none"])
@pytest.mark.parametrize("answer", ["error", "page", "short"])
def test_a_bad_download_leaves_nothing_and_says_what_to_do(answer, official, fetch, tmp_path):
    with pytest.raises(UserError, match="archives=FOLDER"):
        fetch(answer, official=official)
    assert not list(tmp_path.rglob("a.*"))


def test_studies_that_download_at_once_share_one_file(fetch, server, tmp_path):
    threading.Timer(0.3, server.go_on.set).start()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda study: fetch("stalled", study=study), "ab"))
    assert len(server.asked) == 1 and (tmp_path / "a/a.tgz").samefile(tmp_path / "b/a.tgz")


@pytest.mark.parametrize("official", [DIGEST, None], ids=["checksum", "none"])
def test_a_damaged_shared_copy_is_fetched_again(official, fetch, server, tmp_path):
    fetch("whole", official=official)
    (tmp_path / "out/a.tgz").write_bytes(WHOLE[:9000])
    fetch("whole", official=official, study="next")
    assert len(server.asked) == 2


def test_every_file_follows_the_umask(fetch, tmp_path):
    before = os.umask(0o002)
    try:
        fetch("whole")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*a.*")} == {0o664}


def test_clean_keeps_downloads_unless_told_to_take_all(fetch, tmp_path):
    (copy := tmp_path / "copy.tgz").write_bytes(WHOLE)
    fetch("whole")
    fetch("error", official=None, copy=copy)
    (tmp_path / "results").mkdir()
    kept = (tmp_path / ".archives").rename(tmp_path / "results/.archives")
    assert (kept / "supplied" / DIGEST).exists()
    clean(tmp_path, everything=False, dry_run=False)
    assert (kept / "a.tgz").exists() and not (kept / "supplied" / DIGEST).exists()
    clean(tmp_path, everything=True, dry_run=False)
    assert not list(kept.iterdir())


def test_a_local_copy_is_accepted_and_labelled(fetch, tmp_path):
    (copy := tmp_path / "copy.tgz").write_bytes(WHOLE)
    assert fetch("error", copy=copy)["origin"] == "official"
    assert fetch("error", official="0" * 64, copy=copy)["origin"] == "not official"
    copy.write_bytes(WHOLE[:9000])
    with pytest.raises(UserError, match="not a whole archive"):
        fetch("error", copy=copy)


def test_a_killed_download_passes_the_audit_and_is_never_repeated(server, tmp_path):
    project = Project.create(tmp_path / "project", datasets={"bsd": {"images": 12}})
    (bsd,) = ARCHIVES["bsd"]
    project.edit(CODE + "config/archives.py", bsd.urls[0].rpartition("/")[0], server.url)
    project.edit(CODE + "config/archives.py", bsd.sha256, DIGEST)
    archive = project.results / "archives" / bsd.name
    shared = shared_path(project.results.parent, bsd.name, None)
    target, unfinished = archive.relative_to(project.path), shared.with_suffix(".tgz.part")

    server.answers[:] = ["stalled", "whole"]
    run = project.start("results/mini/data/samples/split.json", target, start_new_session=True)
    try:
        wait_for(lambda: unfinished.exists() and unfinished.stat().st_size >= CHUNK)
        wait_for((project.results / "provenance/prepare_images/samples.json").exists)
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
    project.echolevel("audit", "results/mini")
    shutil.rmtree(project.path / ".snakemake/locks")
    project.snakemake(target, "--rerun-incomplete")
    assert server.asked[1][1] >= CHUNK and archive.samefile(shared)

    # As release 0.3.0 left it: only in the study, private, and made by other code.
    shared.unlink()
    archive.chmod(0o600)
    project.edit(CODE + "data/fetch.py", "ATTEMPTS = 3", "ATTEMPTS = 4")
    assert "fetch.py changed" in project.snakemake(target)
    assert archive.stat().st_mode == archive.with_suffix(".tgz.json").stat().st_mode
    other = target.parents[2] / "laptop/archives" / bsd.name
    project.snakemake(other)
    assert len(server.asked) == 2 and (project.path / other).samefile(shared)
