"""Finished work is never lost, and never done twice."""

import os
import shutil
import signal

import pandas as pd
import pytest
from projects import (
    CGRU,
    CODE,
    SCORES,
    WEIGHTS,
    computed,
    computing,
    read_csv,
    rules,
    snapshot,
    wait_for,
)

import echolevel
from echolevel.errors import UserError

FASTER = "models={cgru: {training: {learning_rate: 0.01}}}"
DATA = {"prepare_images/samples", "solve_sequences/samples"}


def test_deleted_data_comes_back_without_retraining(project):
    before = snapshot(project.results)
    shutil.rmtree(project.results / "data")
    assert "Not here, and made again when needed" in project.echolevel("audit", "results/mini")
    assert project.pending() == set()
    assert computed(project.snakemake("mini", "results/mini/data/samples/sequences")) == DATA
    after = snapshot(project.results)
    assert {k for k in before if before[k] != after[k]} == set()


def test_a_new_model_on_deleted_data_trains_only_itself(project):
    shutil.rmtree(project.results / "data")
    output = project.snakemake(SCORES, "--config", "only_models=cesn,cgru,crnn")
    assert computing(computed(output)) == DATA | {job.replace("cgru", "crnn") for job in CGRU}
    assert "took the kept result" not in output  # no other job was even started


def test_data_that_comes_back_different_stops_the_run_and_is_then_used(project):
    # Stands for another version of a library, which the code digest does not see.
    (project.path / "workflow/sitecustomize.py").write_text(
        "import numpy\nround = numpy.rint\nnumpy.rint = lambda x, **k: round(x * 0.9, **k)\n"
    )
    shutil.rmtree(project.results / "data")
    target = "results/mini/data/samples/images"
    assert "came out different" in project.snakemake(target, ok=False)
    assert computing(project.pending()) >= CGRU | {"solve_sequences/samples"}


def test_a_lost_timing_that_no_result_was_made_from_is_measured_again(project):
    project.discard("results/mini/tables/samples_cost.csv")  # the only reader of the timing
    shutil.rmtree(project.results / "data")
    assert computed(project.snakemake(SCORES, "results/mini/data/samples/sequences")) == DATA
    assert computing(project.pending()) == set()


def test_an_override_and_back(project):
    before = snapshot(project.results)
    only = "only_models=cgru"
    assert computed(project.snakemake(SCORES, "--config", "solver={mu: 0.1}", only)) > CGRU
    assert "kept from earlier work" in project.snakemake("-n")
    assert computing(project.pending()) == {"solve_sequences/samples"}
    assert computing(computed(project.snakemake())) == {"solve_sequences/samples"}
    after = snapshot(project.results)
    assert rules(k.removeprefix("provenance/") for k in before if before[k] != after[k]) == {
        "index.html",  # which says when each job ran
        "write_page",
        "write_table",
    }
    project.echolevel("audit", "results/mini")
    assert "Nothing to be done" in project.snakemake()


def test_a_study_that_changes_one_model_trains_one_and_can_be_compared(project):
    project.edit(
        "config.yaml",
        "studies:\n",
        "studies:\n  trial: {extends: mini, models: {cgru: {training: {learning_rate: 0.01}}}}\n",
    )
    table = SCORES.replace("mini", "trial")
    assert computing(project.pending(table)) == CGRU | DATA
    assert not (project.path / "results/trial").exists()
    assert computing(computed(project.snakemake(table))) == CGRU
    project.echolevel("audit", "results/trial")
    assert "as mini/train_model/samples/cesn/seed0" in project.echolevel("why", table)

    output = project.echolevel("compare", "results/mini", "results/trial")
    assert "training.learning_rate 0.002 -> 0.01" in output and "solver." not in output
    rows = {
        line.split()[1]: line.split() for line in output.splitlines() if line.startswith("samples")
    }
    old, new = (float(read_csv(project.path / name)["cgru"]["iou"]) for name in (SCORES, table))
    assert float(rows["cgru"][5]) == pytest.approx(100 * (new - old), abs=0.006)
    assert float(rows["cesn"][5]) == 0 != new - old


def test_a_failed_rerun_leaves_the_good_model(project, built):
    project.edit(CODE + "models/cgru.py", ".tanh()", ".misspelt()")
    assert "misspelt" in project.snakemake(WEIGHTS, ok=False)
    assert (project.path / WEIGHTS).read_bytes() == (built.path / WEIGHTS).read_bytes()
    project.edit(CODE + "models/cgru.py", ".misspelt()", ".tanh()")
    assert "Nothing to be done" in project.snakemake()


def test_a_job_that_outlives_snakemake_is_not_run_again(project):
    run = project.start(WEIGHTS, "--config", FASTER)
    wait_for(lambda: list(project.path.glob(".snakemake/echolevel/run-*/*.failed")))
    os.kill(run.pid, signal.SIGKILL)
    assert "computed in" in run.communicate(timeout=120)[0]
    weights = (project.path / WEIGHTS).read_bytes()
    project.snakemake("--unlock")
    assert not computed(project.snakemake(WEIGHTS, "--rerun-incomplete", "--config", FASTER))
    assert (project.path / WEIGHTS).read_bytes() == weights


def test_a_job_that_writes_the_same_bytes_again_retrains_nothing(project):
    project.edit(CODE + "data/prepare.py", "images are asked for", "images were asked for")
    output = project.snakemake(SCORES)
    assert computing(computed(output)) == DATA
    assert project.pending(SCORES) == set()


def test_only_models_leaves_a_built_study_as_it_is(project):
    before = snapshot(project.results)
    assert "Nothing to be done" in project.snakemake("--config", "only_models=cgru")
    (project.path / SCORES).unlink()
    project.snakemake(SCORES, "--config", "only_models=cgru")
    assert (project.path / SCORES).read_bytes() == before["tables/samples_scores.csv"]
    output = project.snakemake(SCORES, "--forcerun", "train_model", "--config", "only_models=cgru")
    assert computing(computed(output)) == {"train_model/samples/cgru/seed0"}


def test_a_study_built_with_only_some_models_passes_the_plain_audit(project):
    project.configure(only_models=None)
    output = project.echolevel("audit", "results/mini")
    assert "Made from only some of the study's models" in output and "INCOMPLETE" in output


def test_clean_frees_only_what_no_study_holds(project):
    def size():
        return sum(path.stat().st_size for path in project.path.glob("results/.cache/*/*"))

    held = size()
    project.snakemake(WEIGHTS, "--config", FASTER)
    assert not computed(project.snakemake(WEIGHTS))
    project.echolevel("clean", "--dry-run")
    assert size() > held
    project.echolevel("clean")
    assert size() == held
    project.echolevel("clean", "--all")
    assert size() == 0 and project.pending() == set()
    assert project.pending(WEIGHTS, "--config", FASTER) == {"train_model/samples/cgru/seed0"}


def test_load_scores_gives_the_tables_values(built, tmp_path):
    scores = echolevel.load_scores(built.results)
    assert list(scores.columns[:4]) == ["dataset", "model", "seed", "image"]
    assert scores[scores.model == "copy"].seed.isna().all() and scores.image.str.contains("#").all()
    table = pd.read_csv(built.path / SCORES, index_col="model")
    for column in ("iou", "f1", "rollout_iou"):
        means = scores.groupby("model")[column].mean()
        assert means.to_dict() == pytest.approx(table[column].to_dict(), abs=1e-6)
    with pytest.raises(UserError, match="no provenance records"):
        echolevel.load_scores(tmp_path)
