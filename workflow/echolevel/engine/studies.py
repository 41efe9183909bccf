"""Each study's reports and jobs, worked out when they are first asked for."""

from pathlib import Path
from typing import Any

from echolevel.config.options import BASELINES
from echolevel.config.report import ReportSettings
from echolevel.engine.graph import Declared, Graph, Wildcards, filled
from echolevel.engine.project import Project
from echolevel.errors import UserError
from echolevel.records.hash_cache import HashCache
from echolevel.records.job import Job, record_path
from echolevel.records.plan import Plan
from echolevel.report.catalogue import Report, reports
from echolevel.report.sources import Source, study_sources

LAST_JOBS = ("write_page/index", "export_crate/crate")  # every other job feeds these


class Studies:
    def __init__(self, project: Project, graph: Graph, hashes: HashCache) -> None:
        self.project, self.graph, self.hashes = project, graph, hashes
        self._sources: dict[str, list[Source]] = {}
        self._reports: dict[str, dict[str, Report]] = {}
        self._jobs: dict[str, dict[str, Job]] = {}

    def root(self, study: str) -> Path:
        return self.graph.results / study

    def plan(self, study: str, **options: Any) -> Plan:
        jobs = self.graph.jobs.setdefault(study, {})
        return Plan(jobs, self.root(study), self.hashes.digest_if_small, **options)

    def jobs(self, study: str) -> dict[str, Job]:
        """By id, each after those that it reads from."""
        if study not in self._jobs:
            self.project.results = self.graph.results
            self.project.configuration.lineage(study)
            try:
                self.reports(study)
                jobs = self.graph.upstream(self.graph.job(study, name) for name in LAST_JOBS)
            except UserError as error:
                raise UserError(f"in the study {study}:\n{error}") from None
            folded = {name.casefold(): name for name in jobs}
            if clashes := jobs.keys() - folded.values():
                raise UserError(f"two jobs differ only in case from {min(clashes)}; change a name")
            self._jobs[study] = jobs
        return self._jobs[study]

    def reports(self, study: str) -> dict[str, Report]:
        """By the id of the job that makes each."""
        if study not in self._reports:
            design, plan = self.project.design(study), self.plan(study)
            # What is published stays in the study, so that publishing one more part loses none.
            published = study == self.project.configuration.publish
            roots = [self.root(study), *[self.root("published")] * published]

            def stands(job_id: str) -> bool:
                try:
                    built = any((root / record_path(job_id)).exists() for root in roots)
                    return built and not plan.decide(self.graph.job(study, job_id)).runs
                except UserError:  # its folder of images may be gone
                    return False

            self._sources[study] = study_sources(design, stands)
            found = reports(design, self._sources[study])
            self._reports[study] = {f"{r.entry.rule}/{r.name}": r for r in found}
        return self._reports[study]

    def report(self, rule: str, wildcards: Wildcards) -> ReportSettings:
        return self.reports(wildcards.study)[f"{rule}/{wildcards.name}"].settings

    def read_by(self, rule: str, files: dict[str, Any]) -> dict[str, Declared]:
        """For each kind of file, an input with those that the rule's report reads."""

        def of_kind(kind: str) -> Declared:
            def paths(wildcards: Wildcards) -> dict[str, str]:
                report = self.reports(wildcards.study)[f"{rule}/{wildcards.name}"]
                return _paths([s for s in report.sources if s.kind == kind], files[kind], wildcards)

            return paths

        return {kind: of_kind(kind) for kind in files}

    def report_files(self, wildcards: Wildcards) -> dict[str, str]:
        """An input with the files and the record of each table and figure."""
        root, files = self.root(wildcards.study), {}
        for job in (self.graph.job(wildcards.study, id) for id in self.reports(wildcards.study)):
            files[f"record/{job.id}"] = f"{root}/{job.record}"
            files |= {f"shown/{path}": f"{root}/{path}" for path in job.outputs.values()}
        return files


def _paths(sources: list[Source], file: Any, wildcards: Wildcards) -> dict[str, str]:
    """``file`` is a rule's output; or a pair, a trained model's output and the baselines'; or
    several outputs, by the name of their rule.
    """

    def pattern(source: Source) -> str:
        if isinstance(file, str):
            return file
        if isinstance(file, dict):
            return file[source.rule]
        return file[1][BASELINES.index(source.model)] if source.model in BASELINES else file[0]

    return {s.name: filled(pattern(s), wildcards, **s.wildcards) for s in sources}
