"""why, audit and replay."""

import json
import re
import shutil

import pytest
from projects import SCORES, flip_a_byte, read_csv

from echolevel.commands.audit import audit
from echolevel.commands.why import explain
from echolevel.errors import UserError
from echolevel.models.saved import load_model
from echolevel.records.record import job_ids

WEIGHTS = "models/samples/cgru/seed0/weights.safetensors"


def test_a_record_says_how_its_result_was_made(built):
    record = built.record("train_model/samples/cgru/seed0")
    assert record["seed"] == 0 and record["settings"]["training"]["epochs"] == 2
    assert {"torch", "numpy", "zarr", "python"} <= record["packages"].keys()
    assert "echolevel/models/cgru.py" in record["code"]["files"]
    assert record["peak_memory_mb"] > 100 and record["device"] == "cpu"
    for path in (built.results / "provenance").rglob("*.json"):
        assert str(built.path.parent) not in path.read_text()


def test_why_shows_only_the_jobs_that_feed_a_cell(built):
    answer = json.loads(
        built.echolevel("why", SCORES, "--row", "cgru", "--column", "iou", "--json")
    )
    assert (
        answer["cell"]["recomputed"]
        == answer["cell"]["value"]
        == read_csv(built.path / SCORES)["cgru"]["iou"]
    )
    assert [job["job"] for job in answer["jobs"]] == [
        "write_table/samples_scores",
        "evaluate_model/samples/cgru/seed0",
        "train_model/samples/cgru/seed0",
        "solve_sequences/samples",
        "prepare_images/samples",
    ]
    assert "try_points/samples/search-cesn" in built.echolevel(
        "why", "results/mini/figures/samples_loss.png"
    )
    assert "choose from cesn, cgru" in built.echolevel(
        "why", SCORES, "--row", "x", "--column", "iou", ok=False
    )


def test_every_cell_of_every_table_can_be_recomputed(built):
    for path in (built.results / "tables").glob("*.csv"):
        row, cells = next(iter(read_csv(path).items()))
        for column in list(cells)[1:-1]:
            assert explain(path, row, column).cell.recomputed == cells[column]


def test_why_exposes_an_edited_cell(project):
    value = read_csv(project.path / SCORES)["cgru"]["iou"]
    project.edit(SCORES, f"cgru,{value}", "cgru,0.999")
    answer = project.echolevel("why", SCORES, "--row", "cgru", "--column", "iou", ok=False)
    assert "EDITED" in answer and f"{value} (DIFFERENT)" in answer


def test_audit_names_each_harmed_file(project):
    assert "Audit passed" in project.snakemake("audit")
    shard = "data/samples/sequences/store.zarr/train/c/0/0/0/0/0"
    edited = ["tables/samples_scores.csv", WEIGHTS, shard]
    for name in edited:
        flip_a_byte(project.results / name)
    (project.results / "figures/sequence.png").unlink()
    (project.results / "tables/mine.csv").touch()
    project.edit(
        "results/mini/provenance/animate/samples_evolution.json", '"threads": 1', '"threads": 2'
    )
    expected = [f"edited or damaged: results/mini/{name}" for name in edited]
    expected += [
        "missing: results/mini/figures/sequence.png",
        "unrecorded: results/mini/tables/mine.csv",
    ]
    expected += ["samples_evolution.json was edited"]
    for output in (
        project.echolevel("audit", "results/mini", ok=False),
        project.snakemake("audit", ok=False),
    ):
        assert [line for line in expected if line not in output] == []


def test_audit_names_what_was_made_with_other_code_or_settings(project):
    project.edit("workflow/echolevel/models/cgru.py", ".tanh()", ".sin()")
    project.configure(solver={"mu": 0.3})
    output = project.echolevel("audit", "results/mini", ok=False)
    assert f"made with other code (echolevel/models/cgru.py): results/mini/{WEIGHTS}" in output
    assert (
        "made with other settings (solver.mu 0.2 -> 0.3): results/mini/data/samples/sequences"
        in output
    )
    assert "solver.mu" not in project.echolevel(
        "audit", "results/mini", "--config", "about=a test", "solver={mu: 0.2}", ok=False
    )


def test_a_copy_elsewhere_can_be_audited(built, tmp_path):
    copy = shutil.copytree(built.results, tmp_path / "else where")
    found = audit(copy)
    assert not found.faults and found.records == len(job_ids(copy)) > 20
    assert explain(copy / "tables/samples_scores.md", "copy", "skill").cell.recomputed == "0"
    (copy / "provenance/solve_sequences/samples.json").unlink()
    assert any("no record" in fault and "sequences" in fault for fault in audit(copy).faults)
    with pytest.raises(UserError, match="no provenance records"):
        audit(tmp_path)


def test_replay(project):
    for name in (WEIGHTS, "data/samples/images", "figures/samples_loss.pdf"):
        assert "the same" in project.echolevel(
            "audit", "results/mini", "--replay", f"results/mini/{name}"
        )
    assert not audit(project.results).faults
    flip_a_byte(project.path / SCORES)
    assert "DIFFERENT" in project.echolevel("audit", "--replay", SCORES, ok=False)
    flip_a_byte(project.results / WEIGHTS)
    scores = "results/mini/scores/samples/cgru/seed0.npz"
    assert "weights.safetensors is damaged" in project.echolevel(
        "audit", "--replay", scores, ok=False
    )


def test_why_follows_the_jobs_that_really_made_a_result(project):
    project.snakemake("results/mini/data/samples/sequences", "--config", "solver={mu: 0.1}")
    answer = project.echolevel("why", "results/mini/figures/samples_loss.png", ok=False)
    assert "STALE" in answer and '"mu": 0.2' in answer and '"mu": 0.1' not in answer
    project.echolevel("clean")
    answer = project.echolevel("why", "results/mini/figures/samples_loss.png", ok=False)
    assert "the chain is broken" in answer and "data/samples/sequences" in answer


def test_audit_says_how_much_of_a_study_is_missing(project):
    assert "INCOMPLETE" not in project.echolevel("audit", "results/mini")
    for job in job_ids(project.results):
        if not job.startswith(("prepare", "solve")):
            (project.results / f"provenance/{job}.json").unlink()
    for folder in ("models", "scores", "trials", "tables", "figures"):
        shutil.rmtree(project.results / folder)
    (project.results / "index.html").unlink()
    output = project.echolevel("audit", "results/mini")
    assert "INCOMPLETE" in output and re.search(r"\d\d of \d\d jobs have no result", output)


def test_a_damaged_model_gives_a_message(project):
    folder = project.results / "models/samples/cgru/seed0"
    for text in ('{"format": 3, "mod', "[]", '{"format": 3}'):
        (folder / "settings.json").write_text(text)
        with pytest.raises(UserError, match="settings.json"):
            load_model(folder)
