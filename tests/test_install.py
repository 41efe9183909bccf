"""The package outside the checkout. Its dependencies are borrowed, so no network is needed."""

import shutil
import subprocess
import sys
import sysconfig
import venv

from PIL import Image
from projects import MINIATURE, ROOT, Project
from skimage import data

from echolevel import read_mask

PIP = ["-m", "pip", "--disable-pip-version-check", "-q"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
TARGET = "results/mini/data/samples/split.json"


def install(tmp_path, source):
    """A new venv with echolevel from a wheel or from a git URL, and a study made by init."""
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    for name in (
        "Snakefile",
        "config.yaml",
        "pyproject.toml",
        "README.md",
        "LICENSE",
        ".gitignore",
    ):
        shutil.copy(ROOT / name, checkout)
    for name in ("workflow", "slurm", "envs"):
        shutil.copytree(ROOT / name, checkout / name)
    venv.create(tmp_path / "venv")
    python = str(tmp_path / "venv/bin/python")
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    if source == "wheel":
        subprocess.run(
            [sys.executable, *PIP, "wheel", *OFFLINE, "-w", tmp_path, checkout], check=True
        )
        (wanted,) = tmp_path.glob("*.whl")
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Test"]):
            subprocess.run(["git", *command], cwd=checkout, check=True)
        wanted = f"git+file://{checkout}"
    subprocess.run([python, *PIP, "install", *OFFLINE, "--ignore-installed", wanted], check=True)
    shutil.rmtree(checkout)
    subprocess.run([tmp_path / "venv/bin/echolevel", "init", "my-study"], cwd=tmp_path, check=True)
    project = Project(tmp_path / "my-study", python)
    del project.environment["PYTHONPATH"]
    where = subprocess.check_output(
        [python, "-c", "import echolevel; print(echolevel.__file__)"], text=True
    )
    assert where.startswith(str(packages))
    return project


def test_from_a_wheel(tmp_path):
    project = install(tmp_path, "wheel")
    assert "write_page/index" in project.pending("demo")
    assert len(project.pending("--profile", "slurm")) > 400
    project.configure(**MINIATURE).snakemake(TARGET)
    project.echolevel("audit", "results/mini")
    Image.fromarray(data.coins()).save(project.path / "coins.png")
    project.echolevel("segment", "coins.png", "--out", "masks", "--model", "local_esn")
    assert 0.3 < read_mask(project.path / "masks/coins.png").mean() < 0.5
    edited = (project.path / "config.yaml").read_bytes()
    assert "kept" in project.echolevel("init", ".")
    assert (project.path / "config.yaml").read_bytes() == edited


def test_from_a_git_url_and_on_slurm(cluster, tmp_path):
    project = install(tmp_path, "git").configure(**MINIATURE)
    project.environment |= cluster.environment
    project.snakemake(
        TARGET, "--profile", "slurm", "--slurm-init-seconds-before-status-checks", "1"
    )
    assert project.record("prepare_images/samples")["slurm_job_id"] == "1"
