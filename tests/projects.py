"""Throw-away copies of the workflow, driven through the real snakemake and echolevel commands."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).resolve().parents[1]

#: Every stage, as small as it can be. The sine board moves within a few steps.
MINIATURE = {
    "extends": "demo",
    "about": "a test",
    "size": 48,
    "width": 16,
    "solver": {"steps": 10, "start": "sine"},
    "datasets": {"samples": {"images": 12}},
    "only_models": ["cesn", "cgru"],
    "training": {"epochs": 2, "batch": 4, "batches_per_epoch": 3, "bptt": 5},
    "decodings": ["threshold", "sample"],
    "sweep": None,
    "topologies": None,
    "ablations": None,
    "as_coded": None,
    "transfer": None,
    "reservoir_ablations": None,
}
SCORES = "results/mini/tables/samples_scores.csv"
WEIGHTS = "results/mini/models/samples/cgru/seed0/weights.safetensors"
CGRU = {"train_model/samples/cgru/seed0", "evaluate_model/samples/cgru/seed0"}
REPORTS = {"write_table", "draw_figure", "animate", "write_page"}
CODE = "workflow/echolevel/"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


class Project:
    def __init__(self, path, python=sys.executable):
        self.path, self.python, self.results = path, python, path / "results" / "mini"
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("ECHOLEVEL_")}
        self.environment["PYTHONPATH"] = str(path / "workflow")
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # every job would compile anew

    @classmethod
    def create(cls, path, **changes):
        path.mkdir(parents=True)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, path)
        for name in ("workflow", "slurm", "envs"):
            shutil.copytree(ROOT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
        return cls(path).configure(**_overlay(MINIATURE, changes))

    def copy(self, path):
        shutil.copytree(self.path, path)
        return Project(path)

    def configure(self, **changes):
        """Change the study `mini`, which is also made the default."""
        yaml = YAML(typ="safe")
        yaml.sort_base_mapping_type_on_output = False
        tree = yaml.load(self.path / "config.yaml")
        tree["study"] = tree["publish"] = "mini"
        tree["studies"]["mini"] = _overlay(tree["studies"].get("mini", {}), changes)
        yaml.dump(tree, self.path / "config.yaml")
        return self

    def edit(self, name, old, new):
        path = self.path / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def discard(self, name):
        """Delete a result for good, so that it has to be computed again."""
        (self.path / name).unlink()
        shutil.rmtree(self.path / "results/.cache")

    def start(self, *arguments, **options):
        command = [self.python, "-m", "snakemake", *map(str, arguments)]
        if "--profile" not in arguments:
            command += ["--cores", "2"]
        return self._start(command, **options)

    def _start(self, command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.path, env=self.environment, **pipes, **options)

    def snakemake(self, *arguments, ok=True):
        return finish(self.start(*arguments), ok)

    def echolevel(self, *arguments, ok=True):
        command = [self.python, "-c", "from echolevel.cli import main; main()"]
        return finish(self._start([*command, *map(str, arguments)]), ok)

    def pending(self, *arguments):
        """The jobs that snakemake would run."""
        return jobs_in(self.snakemake("-n", *arguments))

    def record(self, job):
        return json.loads((self.results / "provenance" / f"{job}.json").read_text())


def _overlay(base, changes):
    both = {
        k: v for k, v in changes.items() if isinstance(v, dict) and isinstance(base.get(k), dict)
    }
    return base | changes | {key: _overlay(base[key], value) for key, value in both.items()}


def finish(process, ok=True):
    try:
        output, _ = process.communicate(timeout=1200)
    finally:
        process.kill()
    assert (process.returncode == 0) == ok, output
    return output


def jobs_in(output):
    lines = "\n".join(line for line in output.splitlines() if line.startswith("    output: "))
    return set(re.findall(r"results/[\w-]+/provenance/(\S+)\.json", lines))


def computed(output):
    """The jobs of a run that really computed their result."""
    return set(re.findall(r"^(\S+): computed in ", output, re.MULTILINE))


def snapshot(folder):
    """The bytes of every result."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return {k: p.read_bytes() for k, p in named.items() if not k.startswith(("logs/", "."))}


def rules(jobs):
    return {job.partition("/")[0] for job in jobs}


def computing(jobs):
    return {job for job in jobs if job.partition("/")[0] not in REPORTS}


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
