"""Reading jobs off the rules, which are the only description of the DAG."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from echolevel.records.code import Code
from echolevel.records.job import Job, Link
from echolevel.task import Site

Rule = Any
Wildcards = Any
#: A rule's input: another rule's output, or a function that gives several files by name.
Declared = str | Callable[[Wildcards], dict[str, str]]


def declared_paths(name: str, declared: Declared, wildcards: Wildcards) -> dict[str, str]:
    if isinstance(declared, str):
        return {name: filled(declared, wildcards)}
    return declared(wildcards)


def filled(pattern: str, wildcards: Wildcards, **more: Any) -> str:
    """A rule's path with its wildcards, some of which may be given by name."""
    return re.sub(
        r"\{(\w+)\}",
        lambda m: str(more[m[1]] if m[1] in more else getattr(wildcards, m[1])),
        pattern,
    )


def each(name: str, pattern: str, choices: Callable[[Wildcards], list[dict[str, Any]]]) -> Declared:
    """The file for each choice of wildcards, named ``name/`` and the choice's first value."""
    return lambda wildcards: {
        f"{name}/{next(iter(choice.values()))}": filled(pattern, wildcards, **choice)
        for choice in choices(wildcards)
    }


def of_dataset(name: str, pattern: str, dataset: Callable[[Wildcards], str]) -> Declared:
    """The file of another dataset than the job's own."""
    return lambda wildcards: {name: filled(pattern, wildcards, dataset=dataset(wildcards))}


class Graph:
    """``rules`` gives each of the workflow's rules with its declared inputs."""

    def __init__(self, rules: Callable[[], dict[Rule, dict[str, Declared]]]) -> None:
        self._rules = rules
        #: By study, then by id. A job comes after all that it reads from.
        self.jobs: dict[str, dict[str, Job]] = {}
        self._makers: dict[str, Job] = {}

    @cached_property
    def rules(self) -> dict[Rule, dict[str, Declared]]:
        return self._rules()

    @cached_property
    def code(self) -> Code:
        return Code()

    @cached_property
    def results(self) -> Path:
        """The folder of the studies, which a module's ``prefix`` may have moved."""
        return Path(str(next(iter(self.rules)).output.record).partition("/{study")[0])

    def job(self, study: str, job_id: str) -> Job:
        return self.maker(f"{self.results}/{study}/provenance/{job_id}.json")

    def maker(self, path: str) -> Job:
        if path not in self._makers:
            rule = next(rule for rule in self.rules if rule.is_producer(path))
            self._add(rule, SimpleNamespace(**rule.get_wildcards(path)))
        return self._makers[path]

    def _add(self, rule: Rule, wildcards: Wildcards) -> None:
        root = f"{self.results}/{wildcards.study}/"
        inputs = {
            name: Link(path.removeprefix(root), self.maker(path).id)
            for key, declared in self.rules[rule].items()
            for name, path in declared_paths(key, declared, wildcards).items()
        }
        outputs = {}
        for name, paths in rule.expand_output(vars(wildcards))[0].items():
            if isinstance(paths, str):
                outputs[name] = str(paths)
            else:  # one for each baseline
                outputs |= {f"{name}/{Path(p).name.partition('.')[0]}": str(p) for p in paths}
        settings = {name: p(wildcards) if callable(p) else p for name, p in rule.params.items()}
        # Three params are not settings: the stage's module, further code, and the site.
        module, uses = settings.pop("stage"), settings.pop("uses", [])
        site = settings.pop("site", Site())
        settings |= settings.pop("settings", {})
        own = {name: site.source for name in uses if site.source is not None}
        code = self.code.used_by([module, *(name for name in uses if name not in own)], own)
        job = Job(
            study=wildcards.study,
            id=job_id(outputs["record"]),
            module=module,
            settings=json.loads(json.dumps(settings)),
            code=code,
            inputs=inputs,
            outputs={n: path.removeprefix(root) for n, path in outputs.items() if n != "record"},
            site=site,
        )
        self.jobs.setdefault(job.study, {})[job.id] = job
        self._makers |= dict.fromkeys(outputs.values(), job)

    def upstream(self, jobs: Iterable[Job]) -> dict[str, Job]:
        """The jobs, all of one study, and all that they read from; each after its sources."""
        found: dict[str, Job] = {}

        def visit(job: Job) -> None:
            if job.id not in found:
                for link in job.inputs.values():
                    visit(self.jobs[job.study][link.job])
                found[job.id] = job

        for job in jobs:
            visit(job)
        return found


def job_id(record: str) -> str:
    """From the path of the job's record."""
    return record.rpartition("/provenance/")[2].removesuffix(".json")
