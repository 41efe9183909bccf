"""Which build of torch `make setup` installs, against an index of our own on loopback."""

import os
import shutil
import socket
import subprocess
import threading
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pip
import pytest
from projects import ROOT


def write_wheel(folder, version):
    """An empty package under torch's name."""
    folder.mkdir(parents=True)
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"torch-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(f"torch-{version}.dist-info/{name}", text)


@pytest.fixture
def index(tmp_path):
    write_wheel(tmp_path / "index/cpu/torch", "2.13.0+cpu")
    write_wheel(tmp_path / "index/outdated/torch", "2.0.0+cpu")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def set_up(tmp_path, need):
    """Runs the Makefile with torch as the only requirement, and gives the installed version."""
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    (tmp_path / "envs/requirements.txt").write_text("torch==2.13.0\n")
    (tmp_path / "pyproject.toml").touch()
    write_wheel(tmp_path / "usual", "2.13.0")
    venv.create(tmp_path / ".venv", symlinks=True)
    (packages,) = tmp_path.glob(".venv/lib/*/site-packages")
    (packages / "pip").symlink_to(Path(pip.__file__).parent)
    (tmp_path / "programs").mkdir()
    for name in ("make", "touch", "test"):
        (tmp_path / "programs" / name).symlink_to(need(name))

    def script(path, text):
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    usual = "exec .venv/bin/python -m pip install --no-index --find-links usual torch==2.13.0"
    script(tmp_path / ".venv/bin/pip", usual)

    def run(url, **programs):
        for name, text in programs.items():
            script(tmp_path / "programs" / name.replace("_", "-"), text)
        environment = {
            "PATH": str(tmp_path / "programs"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_CACHE_DIR": "1",
        }
        make = ["make", "-B", "setup", "PYTHON=.venv/bin/python", f"TORCH_CPU_INDEX={url}"]
        subprocess.run(make, cwd=tmp_path, env=environment, check=True, timeout=60)
        (found,) = packages.glob("torch-*.dist-info")
        return found.stem.removeprefix("torch-")

    return run


@pytest.mark.parametrize(
    "programs, version",
    [
        ({}, "2.13.0+cpu"),
        ({"nvidia_smi": "echo No devices were found; exit 6"}, "2.13.0+cpu"),
        ({"nvidia_smi": "echo 'GPU 0: NVIDIA T4 (UUID: GPU-0)'"}, "2.13.0"),
        ({"sbatch": ""}, "2.13.0"),
    ],
    ids=["laptop", "driver without a card", "GPU", "login node"],
)
def test_the_cpu_build_is_for_machines_that_reach_no_gpu(programs, version, set_up, index):
    assert set_up(f"{index}/cpu", **programs) == version


def test_an_index_without_the_version_is_passed_over_and_an_installed_build_stays(set_up, index):
    assert set_up(f"{index}/outdated") == "2.13.0"
    assert set_up(f"{index}/cpu") == "2.13.0"


@pytest.mark.parametrize("silent", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_index_does_not_hold_up_the_set_up(silent, set_up):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        assert set_up(f"http://127.0.0.1:{port.getsockname()[1]}") == "2.13.0"
