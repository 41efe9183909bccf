"""The one adapter to Snakemake, which has it run exactly the jobs that the records call for.

Snakemake goes by dates and by its own notes, and knows nothing of imported code. So every rule
wraps its inputs in ``tracked``. When Snakemake asks for a job's inputs, the job is forced if its
result is stale. If its result stands, any input that would rerun it all the same is left out.
"""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import IOFile, ancient, flag
from snakemake.path_modifier import PATH_MODIFIER_FLAG

from echolevel.config.fields import nearest
from echolevel.engine.explain import explain
from echolevel.engine.frozen import STATE, git_state, read_stored
from echolevel.engine.graph import Declared, Graph, Wildcards, declared_paths, job_id
from echolevel.engine.list_changes import correct_listing
from echolevel.engine.locate import locate
from echolevel.engine.project import Project
from echolevel.engine.run import Run, dated_file, require_gpu
from echolevel.engine.slurm.node import prepare_node
from echolevel.engine.slurm.submissions import Submissions, cancel_abandoned
from echolevel.engine.studies import Studies
from echolevel.engine.targets import Target, named_targets
from echolevel.errors import UserError
from echolevel.records.accept import accept
from echolevel.records.hash_cache import HashCache
from echolevel.records.job import Job
from echolevel.records.plan import Decision, Plan
from echolevel.records.staleness import Change

InputFunction = Callable[[Wildcards], Any]


@contextmanager
def reported() -> Iterator[None]:
    """End with the message alone; Snakemake would bury it in a traceback."""
    try:
        yield
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from error


class Adapter:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        # Planning makes many small objects and little garbage. At Python's default settings, the
        # collector's passes over them and over Snakemake's modules take a quarter of the time.
        gc.freeze()
        gc.set_threshold(100_000)
        self.workflow, self.hashes = workflow, HashCache(STATE.absolute() / "hashes.json")
        #: A cluster job parses the Snakefile again, and then sees only the frozen settings.
        self.in_job = "ECHOLEVEL_RUN" in os.environ and not workflow.is_main_process
        with reported():
            if self.in_job:
                self.project: Project = read_stored(Path(os.environ["ECHOLEVEL_RUN"]), "project")
                prepare_node()
            else:
                self.located = locate(workflow, config)
                self.project = Project(self.located.configuration(), self.hashes)
            self.targets = named_targets(self.project.configuration)
        self.declared: dict[InputFunction, dict[str, Declared]] = {}
        self.graph = Graph(self._tracked_rules)
        self.studies = Studies(self.project, self.graph, self.hashes)
        self.plans: dict[str, Plan] = {}
        #: The jobs that Snakemake has asked about, and all before them, by study and id.
        self.prepared: dict[tuple[str, str], Job] = {}
        self.left_out: dict[str, set[str]] = {}
        self.run: Run | None = None
        self.submissions: Submissions | None = None
        correct_listing(self._changes)

    def tracked(self, **declared: Declared) -> dict[str, InputFunction]:
        """A rule's inputs, under the same names."""

        def check(wildcards: Wildcards) -> list[str]:
            self._left_out(check, wildcards)
            return []

        def visible(name: str) -> InputFunction:
            def files(wildcards: Wildcards) -> Any:
                left_out = self._left_out(check, wildcards)
                paths = declared_paths(name, declared[name], wildcards).values()
                if self.workflow.executor_plugin is None:  # --dag, --report and the like
                    shown = [ancient(_as_is(p)) if p in left_out else _as_is(p) for p in paths]
                else:
                    shown = [_as_is(path) for path in paths if path not in left_out]
                return shown[0] if shown and isinstance(declared[name], str) else shown

            return files

        self.declared[check] = declared
        return {"check": check} | {name: visible(name) for name in declared}

    def files_of(self, name: str, target: Target) -> InputFunction:
        def files(_: Wildcards) -> list[str]:
            if target.dataset:
                self.project.configuration.narrowed[target.study] = target.dataset
            with reported():
                known, reports = self.studies.jobs(target.study), self.studies.reports(target.study)
                wanted = [id for id, report in reports.items() if target.wants(report)]
                if not (jobs := [known[id] for id in (*wanted, *target.also)]):
                    raise UserError(
                        f"the study {target.study} has no {name}: it lacks the dataset or the "
                        "model for it. Choose another with --config study=NAME."
                    )
                self._prepare(jobs)
            root = self.studies.root(target.study)
            plan, before = self._plan(target.study), self.graph.upstream(jobs).values()
            paths = [path for job in jobs for path in job.outputs.values()]
            paths += [path for job in before for path in plan.decide(job).replaced]
            return [_as_is(f"{root}/{path}") for path in paths]

        return files

    def _tracked_rules(self) -> dict[Any, dict[str, Declared]]:
        checks = {rule: rule.input.get("check") for rule in self.workflow.rules}
        return {rule: self.declared[c] for rule, c in checks.items() if c in list(self.declared)}

    def _left_out(self, check: InputFunction, wildcards: Wildcards) -> set[str]:
        if self.in_job:
            return set()
        rule = next(rule for rule in self.graph.rules if rule.input.check is check)
        record = str(rule.output.record.apply_wildcards(dict(wildcards.items())))
        if record not in self.left_out:
            with reported():
                if (name := job_id(record)) not in (jobs := self.studies.jobs(wildcards.study)):
                    advice = nearest(name, jobs)
                    raise UserError(f"the study {wildcards.study} has no job {name}; {advice}")
                self._prepare([jobs[name]])
            self.left_out[record] = self._misleading_inputs(jobs[name])
        return self.left_out[record]

    def _plan(self, study: str) -> Plan:
        if study not in self.plans:
            dag, root = self.workflow.dag, self.studies.root(study)
            # What the user forced. The study's stale jobs join these only after it is planned.
            files, rules = set(dag.forcefiles), dag.forcerules & self.graph.rules.keys()

            def is_forced(job: Job) -> bool:
                paths = self._files(job)
                forced = not files.isdisjoint(paths) or any(r.is_producer(paths[0]) for r in rules)
                return forced and not self.workflow.touch

            # Another Snakemake may be at work on this study. It must not find its files swapped.
            locks = (lock.read_text() for lock in Path(".snakemake/locks").glob("*.output.lock"))
            busy = self._is_real() and any(f"{root}/" in lock for lock in locks)
            if self._is_real() and not busy:
                cancel_abandoned(root)
            self.plans[study] = plan = self.studies.plan(
                study,
                forced=is_forced,
                targets={str(file).removeprefix(f"{root}/") for file in dag.targetfiles},
                may_restore=not (busy or self.workflow.touch),
            )
            for job in self.studies.jobs(study).values():
                plan.decide(job)
            self.hashes.save()
        return self.plans[study]

    def _is_real(self) -> bool:
        workflow = self.workflow
        return workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)

    def _files(self, job: Job) -> list[str]:
        """The job's record, then its outputs."""
        root = self.studies.root(job.study)
        return [f"{root}/{path}" for path in (job.record, *job.outputs.values())]

    def _decided(self) -> list[tuple[Job, Decision]]:
        return [(job, self._plan(job.study).decide(job)) for job in self.prepared.values()]

    def _prepare(self, wanted: list[Job]) -> None:
        """Act on the decisions for these jobs and all before them, once for each."""
        study, workflow = wanted[0].study, self.workflow
        if all((study, job.id) in self.prepared for job in wanted):
            return
        jobs = [
            j for j in self.graph.upstream(wanted).values() if (study, j.id) not in self.prepared
        ]
        if workflow.dryrun and not self.prepared:
            atexit.register(lambda: print(explain(self._decided())))
        self.prepared |= {(study, job.id): job for job in jobs}
        if workflow.touch:
            return self._accept(jobs)
        plan = self._plan(study)
        for job in jobs:
            decision, files = plan.decide(job), self._files(job)
            if (decision.runs or decision.replaced) and any(map(os.path.exists, files)):
                workflow.dag.forcefiles.update(files)
            if decision.kept:
                self._drop_notes(job)
        if self._is_real():
            if workflow.local_exec:
                require_gpu(jobs, plan)
            self._start().prepare(jobs, plan)
            if self.submissions:
                self.submissions.add_study(plan.root)
            workflow.iocache.clear()

    def _start(self) -> Run:
        """Not in ``onstart``, which is skipped in a module and under ``--no-hooks``."""
        if self.run is None:
            methods = {m.name for m in self.workflow.deployment_settings.deployment_method}
            python = "python" if "CONDA" in methods else sys.executable
            self.run = Run(self.project, self.graph.code, python)
            atexit.register(self.run.finish)
            _drop_default_rate_limit(self.workflow.scheduling_settings)
            if self.workflow.executor_plugin.name == "slurm":
                self.submissions = Submissions()
                atexit.register(self.submissions.close)  # runs first, so no job outlives the run
        return self.run

    def _misleading_inputs(self, job: Job) -> set[str]:
        plan = self._plan(job.study)
        own = [_date(plan.root / path) for path in (job.record, *job.outputs.values())]
        written, left_out = min(filter(None, own), default=0), set()
        for path, source in job.inputs.values():
            maker, date = plan.decide(plan.jobs[source]), _date(plan.root / path)
            if maker.kept and not date and path not in maker.absent:
                misleads = True  # a dry run has not copied it back
            elif plan.needs_inputs(plan.jobs[source]):
                misleads = not plan.needs_inputs(job)
            else:
                misleads = not plan.decide(job).runs and not 0 < date <= written
            if misleads:
                left_out.add(f"{plan.root}/{path}")
        if left_out and not plan.decide(job).runs:
            self._drop_notes(job)
        return left_out

    def _drop_notes(self, job: Job) -> None:
        """As ``--cleanup-metadata`` does, where Snakemake's notes have other inputs or params."""
        if self.workflow.executor_plugin is not None:
            for path in self._files(job):
                self.workflow.persistence.cleanup_metadata(
                    IOFile(path, next(iter(self.graph.rules)))
                )

    def _accept(self, jobs: list[Job]) -> None:
        root, git = self.studies.root(jobs[0].study), git_state(self.project.configuration.folder)
        accepted, refused = accept(jobs, root, git)
        self.plans.pop(root.name, None)
        print(f"Accepted {len(accepted)} results that were made by other code.", file=sys.stderr)
        if refused:
            raise UserError(
                "--touch accepts other code, but not other settings or inputs. The next run "
                "makes these again:\n  " + "\n  ".join(refused)
            )

    def _changes(self) -> dict[str, list[Change]]:
        return {path: d.changes for job, d in self._decided() for path in self._files(job)}


def _drop_default_rate_limit(settings: Any) -> None:
    """Under a limit, each finished job makes Snakemake go through the waiting jobs once more in
    every second from then on, until that fills a core. No option lifts the default limit.
    """
    limit = settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        settings.max_jobs_per_timespan = None


def _as_is(path: str) -> Any:
    """The path has a module's prefix already, and must not get it again."""
    return flag(path, PATH_MODIFIER_FLAG)


def _date(path: Path) -> float:
    """0 if the file is missing."""
    return dated_file(path).stat().st_mtime if path.exists() else 0
