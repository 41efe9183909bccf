"""The names that users give Snakemake, and the files that each stands for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from echolevel.errors import UserError
from echolevel.plan.reports import ANALYSES, DEMO, NUMBERS, PICTURES, SAMPLES, SHOWN, TITLES
from echolevel.plan.session import Session, reported
from echolevel.provenance.job import Job

Target = Callable[[Any], list[str]]


def _target(session: Session, study: str, name: str, wanted: Callable[[Job], bool]) -> Target:
    def files(_: Any) -> list[str]:
        jobs = [job for job in session.jobs(study).values() if wanted(job)]
        with reported():
            if not jobs:
                raise UserError(
                    f"the study {study} has no {name}: it lacks the dataset or the model for it. "
                    "Choose another with --config study=NAME."
                )
        return [job.in_project(path) for job in jobs for path in job.outputs.values()]

    return files


def whole(session: Session, study: str) -> Target:
    return _target(session, study, "results", lambda job: job.rule in (*SHOWN, "write_page"))


def named(session: Session) -> dict[str, Target]:
    def numbered(name: str) -> Callable[[Job], bool]:
        return lambda job: job.rule in SHOWN and job.id == f"{job.rule}/{name}"

    def analysis(*names: str) -> Callable[[Job], bool]:
        return lambda job: job.rule in SHOWN and TITLES[job.settings["part"]][1] in names

    wanted = {number: numbered(name) for number, name in NUMBERS.items()}
    wanted |= {name: analysis(name) for name in ANALYSES} | {"analyses": analysis(*ANALYSES)}
    wanted["crate"] = lambda job: job.rule == "export_crate"
    targets = {name: _target(session, session.study, name, test) for name, test in wanted.items()}
    with reported():
        if taken := targets.keys() & session.studies:
            raise UserError(f"studies.{min(taken)}: that name is taken by a target")
    return targets | {study: whole(session, study) for study in session.studies}


def to_audit(session: Session) -> Target:
    def folders(_: Any) -> list[str]:
        built = [name for name in session.studies if Path("results", name, "provenance").is_dir()]
        studies = built if built and "study" not in session.overrides else [session.study]
        return [f"results/{study}" for study in studies]

    return folders


def to_publish(session: Session) -> Target:
    def is_picture(job: Job) -> bool:
        return job.settings.get("part") in PICTURES and job.settings["dataset"] == SAMPLES

    def files(wildcards: Any) -> list[str]:
        study = whole(session, session.project.configuration.publish)
        return study(wildcards) + _target(session, DEMO, "pictures", is_picture)(wildcards)

    return files
