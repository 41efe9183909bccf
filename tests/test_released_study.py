"""A study that release 0.3.0 built, from git, still opens."""

import shutil
import subprocess

import pytest
from projects import CGRU, MINIATURE, ROOT, SCORES, Project, computing, read_csv

import echolevel
from echolevel.commands.audit import audit
from echolevel.commands.why import explain
from echolevel.data.store import Store

NEW_KEYS = ("as_coded", "transfer", "reservoir_ablations")


def test_a_released_study_opens_and_is_brought_up_to_date(tmp_path):
    parts = ["workflow", "Snakefile", "config.yaml", "envs"]
    archive = subprocess.run(["git", "archive", "a4c14ea", *parts], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=tmp_path, check=True)
    settings = {k: v for k, v in MINIATURE.items() if k not in NEW_KEYS} | {"only_models": ["cgru"]}
    project = Project(tmp_path).configure(**settings)
    project.snakemake(SCORES)
    shutil.rmtree(tmp_path / "workflow")
    shutil.copytree(ROOT / "workflow", tmp_path / "workflow")
    shutil.copy(ROOT / "Snakefile", tmp_path)

    row = read_csv(tmp_path / SCORES)["cgru"]
    for column in ("iou", "skill", "rollout_iou", "status"):
        answer = explain(tmp_path / SCORES, "cgru", column)
        assert answer.holds and answer.cell.recomputed == row[column]
    assert {job.format for job in answer.jobs} == {1}
    scores = echolevel.load_scores(project.results)
    assert scores[scores.model == "cgru"].iou.mean() == pytest.approx(float(row["iou"]), abs=1e-6)
    assert Store(project.results / "data/samples/sequences").read("test").any()
    assert all(fault.startswith("made with other") for fault in audit(project.results).faults)
    # Its config.yaml still plans, and the next run replaces the results.
    assert computing(project.pending(SCORES)) > CGRU
