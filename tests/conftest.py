import os
import shutil
from pathlib import Path

import pytest
from cluster import slurm
from filelock import FileLock
from hypothesis import settings
from projects import Project

from echolevel.threads import limit_threads

limit_threads(1)  # the tests run side by side
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """The miniature study, built once for all workers. Tests that change it take `project`."""
    base = tmp_path_factory.getbasetemp()
    path = (base if worker_id == "master" else base.parent) / "built"
    with FileLock(f"{path}.lock"):
        if not (path / "results/mini/index.html").exists():
            shutil.rmtree(path, ignore_errors=True)
            Project.create(path).snakemake()
    return Project(path)


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "project")


@pytest.fixture(scope="session")
def archives():
    if "ECHOLEVEL_ARCHIVES" not in os.environ:
        pytest.skip("set ECHOLEVEL_ARCHIVES to a folder with the five archives")
    return Path(os.environ["ECHOLEVEL_ARCHIVES"]).resolve()


@pytest.fixture(scope="session")
def need():
    """Skips a test for want of a program, except in CI, where that is a failure."""

    def program(name):
        path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
        if path is None:
            (pytest.fail if os.environ.get("ECHOLEVEL_ALL_TESTS") else pytest.skip)(f"needs {name}")
        return path

    return program


@pytest.fixture
def cluster(need):
    with slurm(need) as running:
        yield running


@pytest.fixture
def cluster_without_accounting(need):
    with slurm(need, accounting=False) as running:
        yield running
