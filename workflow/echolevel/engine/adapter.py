"""What the Snakefile and the rules ask of the plan."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient, directory

from echolevel.errors import UserError
from echolevel.files import read_json
from echolevel.plan.layout import RULES, STORES
from echolevel.records.digests import MARKER
from echolevel.records.job import Job, record_path

#: An input of every job, newer than any result. A job whose record is true ignores its date. It is
#: a folder because Snakemake would pass over a small file whose content has not changed.
CLOCK = ".snakemake/echolevel/settings-code-or-data-changed"

TOO_LONG = """\
The study {study} is set to train on a GPU, and this machine has none.
{count} of its jobs need one. At the thesis's scale that is tens of GPU hours and about 25 GB of
disk, or many months on two CPU cores (an estimate; see docs/results.md). Instead:
  snakemake demo --cores 2       every kind of result, in minutes
  snakemake laptop --cores 2     the real datasets at reduced scale, within 2 hours
  snakemake --profile slurm      this study on a cluster
To run it here all the same, add: --config device=cpu"""


@contextmanager
def reported() -> Iterator[None]:
    """End with the message alone; Snakemake would bury it in a traceback."""
    try:
        yield
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from None


def _has_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not shutil.which("nvidia-smi"):
        return False
    return b"GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout


class Session:
    """Plans in Snakemake's main process. A cluster job's own Snakemake reads the frozen plan."""

    def __init__(self, workflow: Any, overrides: dict[str, Any]) -> None:
        self.workflow, self.overrides = workflow, overrides
        self.stale: dict[str, set[str]] = {}
        self.frozen: dict[str, Any] | None = None
        if "ECHOLEVEL_RUN" in os.environ and not workflow.is_main_process:
            plan = read_json(Path(os.environ["ECHOLEVEL_RUN"], "plan.json"))
            self.frozen, self.study, self.studies = plan["jobs"], plan["default"], plan["studies"]
            return
        from echolevel.engine.project import Project

        with reported():
            self.project: Project = Project(Path(), overrides)
        self.study = self.project.configuration.default
        self.studies = list(self.project.configuration.studies)

    def jobs(self, study: str) -> dict[str, Job]:
        from echolevel.plan.staleness import stale_jobs

        with reported():
            jobs, local = self.project.jobs(study), self.project.local
            if study not in self.stale:
                self.stale[study] = stale_jobs(jobs, Path("results", study), local.digest)
                local.save()
                os.makedirs(CLOCK, exist_ok=True)
                os.utime(CLOCK)
        if (
            self.workflow.is_main_process
            and self.workflow.local_exec
            and self.workflow.scheduling_settings
        ):
            # The limit on submissions means nothing locally, and with it Snakemake wakes once a
            # second for every finished job: a third of a core by the end of a long run.
            self.workflow.scheduling_settings.max_jobs_per_timespan = None
        return jobs.by_id

    def job(self, rule: str, wildcards: Any) -> Job:
        study, key = wildcards.study, f"{rule}/{RULES[rule].instance.format(**wildcards)}"
        if self.frozen is not None:
            return Job.from_json(self.frozen[f"{study}/{key}"])
        from echolevel.config.fields import nearest

        with reported():
            if key not in (jobs := self.jobs(study)):
                raise UserError(f"the study {study} has no job {key}; {nearest(key, jobs)}")
        return jobs[key]

    def inputs(self, rule: str) -> Callable[[Any], list[Any]]:
        def inputs(wildcards: Any) -> list[Any]:
            job = self.job(rule, wildcards)
            paths = [job.in_project(link.path) for link in job.inputs.values()]
            if self.frozen is not None or job.id in self.stale[job.study]:
                return [*paths, CLOCK]
            # Only a date that would mislead is ignored, so that forcing a job still reruns
            # what follows it.
            own = [_date(job.in_project(path)) for path in (job.record, *job.outputs.values())]
            made = min(date for date in own if date)
            return [*(ancient(p) if _date(p) > made else p for p in paths), ancient(CLOCK)]

        return inputs

    def outputs(self, rule: str, **marks: Callable[[str], Any]) -> dict[str, Any]:
        """The rule's files and its record. ``marks`` wrap some of them, as ``report`` does."""
        names = RULES[rule].outputs | {"record": record_path(f"{rule}/{RULES[rule].instance}")}
        marks = dict.fromkeys(STORES, directory) | marks
        # Prefixed, because Snakemake reserves such names as "copy" for its own lists.
        return {
            name if name == "record" else f"{name}_file": marks.get(name, str)(
                f"results/{{study}}/{path}"
            )
            for name, path in names.items()
        }

    def log(self, rule: str) -> str:
        return f"results/{{study}}/logs/{rule}/{RULES[rule].instance}.log"

    def setting(self, rule: str, name: str) -> Callable[[Any], Any]:
        return lambda wildcards: self.job(rule, wildcards).settings[name]

    def threads(self, rule: str) -> Callable[[Any], int]:
        return lambda wildcards: self.job(rule, wildcards).resources["threads"]

    def resources(self, rule: str) -> dict[str, Callable[..., int]]:
        def asked(name: str, grows: bool) -> Callable[..., int]:
            return lambda wildcards, attempt: (
                self.job(rule, wildcards).resources.get(name, 0) * (attempt if grows else 1)
            )

        return {name: asked(name, name != "gpu") for name in ("mem_mb", "runtime", "gpu")}

    def start(self) -> None:
        from echolevel.engine.frozen import freeze

        if self.workflow.local_exec:
            waiting = [job for job in self.workflow.dag.needrun_jobs() if job.resources.get("gpu")]
            with reported():
                if waiting and not _has_gpu():
                    study = waiting[0].wildcards.study
                    raise UserError(TOO_LONG.format(study=study, count=len(waiting)))
        methods = {method.name for method in self.workflow.deployment_settings.deployment_method}
        os.environ["ECHOLEVEL_PYTHON"] = "python" if "CONDA" in methods else sys.executable
        os.environ["ECHOLEVEL_RUN"] = str(freeze(self.project))

    def finish(self) -> None:
        """Show why jobs failed, wherever they ran, and drop the frozen plan."""
        run = Path(os.environ["ECHOLEVEL_RUN"])
        for note in sorted(run.glob("*.failed")):
            print(f"\nError in {note.read_bytes().decode()}", file=sys.stderr)
        shutil.rmtree(run, ignore_errors=True)


def _date(path: str) -> float:
    """When a file or store was last written, as Snakemake sees it. 0 if it is missing."""
    dates = [os.path.getmtime(p) for p in (f"{path}/{MARKER}", path) if os.path.exists(p)]
    return dates[0] if dates else 0
