"""What a real run does around its jobs: freeze, copy kept results back, and tidy up."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path

from echolevel.engine.explain import reason
from echolevel.engine.frozen import FrozenRun, Order, git_state
from echolevel.engine.project import Project
from echolevel.errors import UserError
from echolevel.records.code import Code
from echolevel.records.digests import MARKER
from echolevel.records.job import Job, record_path
from echolevel.records.plan import Plan
from echolevel.records.record import Record

TOO_LONG = """\
The study {study} is set to train on a GPU, and this machine has none.
{count} of its jobs need one. At the thesis's scale that is tens of GPU hours and about 25 GB of
disk, or many months on two CPU cores (an estimate; see docs/results.md). Instead:
  snakemake demo --cores 2       every kind of result, in minutes
  snakemake laptop --cores 2     the real datasets at reduced scale, in about 2 hours
  snakemake --profile slurm      this study on a cluster
To run it here all the same, add: --config device=cpu"""


def require_gpu(jobs: Iterable[Job], plan: Plan) -> None:
    waiting = [job for job in jobs if job.site.device == "cuda" and plan.decide(job).runs]
    if waiting and not _has_gpu():
        raise UserError(TOO_LONG.format(study=waiting[0].study, count=len(waiting)))


def _has_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not shutil.which("nvidia-smi"):
        return False
    return b"GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout


def dated_file(path: Path) -> Path:
    """The file whose date Snakemake takes for that of ``path``."""
    return path / MARKER if (path / MARKER).exists() else path


class Run:
    def __init__(self, project: Project, code: Code, python: str) -> None:
        self.project, self.frozen = project, FrozenRun(code)
        self.git, self.folder = git_state(project.configuration.folder), Path.cwd()
        #: The results that Snakemake may delete before their jobs run.
        self.at_risk: list[tuple[Plan, Record]] = []
        self.total = 0  # jobs to run
        os.environ["ECHOLEVEL_PYTHON"] = python
        os.environ["ECHOLEVEL_RUN"] = str(self.frozen.folder)
        os.environ["ECHOLEVEL_CODE"] = str(self.frozen.code)

    def prepare(self, jobs: list[Job], plan: Plan) -> None:
        """Each job must come after those that it reads from."""
        self.frozen.store("project", self.project)
        self.total += sum(d.runs or bool(d.replaced) for d in map(plan.decide, jobs))
        self.frozen.store("total", self.total)
        self.project.archives[jobs[0].study].remember()
        for job in jobs:
            decision = plan.decide(job)
            if decision.stored and (decision.kept or plan.needs_inputs(job)):
                plan.cache.keep(decision.stored)
            if decision.kept:
                plan.cache.restore(decision.kept)
            if standing := decision.result or decision.stored:
                self.at_risk.append((plan, standing))
            for path in (dated_file(plan.root / p) for p in (job.record, *job.outputs.values())):
                # Snakemake fails a job whose input is dated after its output.
                if path.exists() and path.stat().st_mtime > time.time():
                    os.utime(path)
            relied_on = [] if decision.runs else plan.relied_on(job)
            cause = "" if decision.kept else reason(decision)
            forced = decision.forced and self.project.is_chosen(job)
            order = Order(job, str(plan.root), self.git, cause, forced, relied_on)
            self.frozen.store(f"{plan.root}/{job.record}", order)
        if count := sum(bool(plan.decide(job).kept) for job in jobs):
            print(f"Copied {count} kept results into {plan.root}.", file=sys.stderr)

    def finish(self) -> None:
        """Put back what a failed job's attempt removed, and show why it failed."""
        with chdir(self.folder):
            for plan, record in self.at_risk:
                if not (plan.root / record_path(record.job)).exists():
                    plan.cache.put_back(record)
        for cause in self.frozen.close():
            print(f"\nError in {cause}", file=sys.stderr)
