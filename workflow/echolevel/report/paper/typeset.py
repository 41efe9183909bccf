"""Hand a study's results to the paper's template. They go in as JSON, so text stays text."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import typst

from echolevel.config.design import CODED
from echolevel.errors import UserError
from echolevel.records.chain import jobs_behind
from echolevel.records.digests import file_digest
from echolevel.records.record import Record
from echolevel.report.catalogue import MASKS_ALONE
from echolevel.report.findings import THESIS, Findings
from echolevel.report.page import Item
from echolevel.report.paper.tables import lead_dataset, tables_of
from echolevel.report.printed import FULL_FRAMES, FULL_WIDTH
from echolevel.report.verdicts import RULE

FIGURES = ("sequence", "examples", "segmentations", "rollout", "coded_reservoir_sweep")


def _check(items: list[Item]) -> None:
    for item in items:
        for kind in {"csv", "pdf"} & item.record.outputs.keys():
            path = item.path(kind)
            if not path.is_file() or file_digest(path) != item.record.outputs[kind].sha256:
                raise UserError(f"{path} is missing or was edited; make it again with snakemake")


def _figures(items: list[Item], lead: str | None) -> dict[str, str]:
    """Of each kind, the lead dataset's if there is one."""
    found = {}
    for item in sorted(items, key=lambda item: item.record.settings["dataset"] == lead):
        if (part := item.record.settings["part"].removesuffix(MASKS_ALONE)) in FIGURES:
            found[part] = str(item.path("pdf").resolve())
    return found


def _experiment(jobs: list[Record], coded: bool) -> dict[str, Any] | None:
    """The settings of its solver, its images and one of its networks."""
    first = {
        job.rule: job.settings
        for job in sorted(jobs, key=lambda job: job.job, reverse=True)
        if job.rule in ("solve_sequences", "prepare_images", "train_model")
        and job.job.split("/")[1].partition("+")[2] == (CODED.lstrip("+") if coded else "")
    }
    if len(first) < 3:
        return None
    return first["train_model"] | first["prepare_images"] | first["solve_sequences"]


def _run(findings: Findings) -> dict[str, Any]:
    jobs = findings.jobs
    return {
        "jobs": f"{len(jobs):,}",
        "core_minutes": f"{findings.core_minutes():,.0f}",
        "devices": sorted({job.device for job in jobs}),
        "commits": findings.commits(),
        "version": max(job.packages["echolevel"] for job in jobs),
    }


def typeset(root: Path, items: list[Item]) -> bytes:
    """The PDF. ``items`` are the tables and figures of the study in ``root``, and any stand-ins."""
    _check(items := sorted(items, key=lambda item: item.record.job))
    reports = [item.record for item in items if item.root == root]
    jobs = list(jobs_behind(root, reports).values())
    findings = Findings(root, reports, jobs)
    sentences = defaultdict(list)
    for finding in findings.sentences():
        sentences[finding.part].append(finding.text)
    results = {
        "study": reports[0].study,
        "about": reports[0].settings["about"],
        "thesis": THESIS,
        "printed": {"width": f"{FULL_WIDTH:,}", "frames": FULL_FRAMES},
        "scale": findings.scale(),
        "sentences": sentences,
        "tally": findings.tally(),
        "against": findings.against_the_thesis(),
        "limits": list(findings.limits()),
        "rule": RULE,
        "written": _experiment(jobs, coded=False),
        "coded": _experiment(jobs, coded=True),
        "tables": tables_of(findings),
        "figures": _figures(items, lead_dataset(findings)),
        "run": _run(findings),
    }
    return typst.compile(
        Path(__file__).with_name("paper.typ"),
        root=Path(root.resolve().anchor),
        ignore_system_fonts=True,
        sys_inputs={"results": json.dumps(results)},
    )
