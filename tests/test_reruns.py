"""A job runs when, and only when, its data, settings or code have changed."""

import os
import shutil
import time

import pytest
from projects import (
    CGRU,
    CODE,
    REPORTS,
    SCORES,
    WEIGHTS,
    Project,
    computed,
    computing,
    finish,
    flip_a_byte,
    jobs_in,
    rules,
    snapshot,
    wait_for,
)


def test_nothing_that_cannot_change_a_result_reruns_anything(project):
    project.edit(
        CODE + "models/cgru.py",
        "class GRUCell(Cell):",
        '# Why.\nclass GRUCell(Cell):\n    """Text."""\n',
    )
    project.configure(checkpoint_seconds=7, resources={"train_model": {"mem_mb": 999}})
    for path in [
        *(project.path / "workflow").rglob("*.*"),
        *(project.results / "models").rglob("*.*"),
    ]:
        os.utime(path)
    assert "Nothing to be done" in project.snakemake()
    shutil.rmtree(project.path / ".snakemake")
    assert project.pending() == set()


def test_deleted_tables_and_figures_come_back_byte_for_byte(project):
    names = ["tables/samples_scores.csv", "tables/claims.tex", "figures/samples_loss.pdf"]
    names += ["figures/samples_examples.png", "figures/samples_evolution.gif"]
    before = {name: (project.results / name).read_bytes() for name in names}
    for name in names:
        (project.results / name).unlink()
    assert rules(jobs_in(project.snakemake())) == REPORTS
    assert {name: (project.results / name).read_bytes() for name in names} == before
    project.echolevel("audit", "results/mini")


def test_a_plot_label_reruns_only_that_figure(project):
    project.edit(CODE + "report/figures/loss.py", "Binary cross-entropy", "Loss")
    assert project.pending() == {"draw_figure/samples_loss", "write_page/index"}


def test_a_models_code_reruns_only_that_model_and_what_follows(project):
    project.edit(CODE + "models/cgru.py", ".tanh()", ".sin()")
    pending = project.pending()
    assert computing(pending) == CGRU | {"trace_layers/layers"}
    assert "write_table/samples_scores" in pending and "draw_figure/sequence" not in pending


def test_mu_reruns_everything_from_the_solver_on_even_without_snakemakes_notes(project):
    everything = project.pending("--forceall")
    project.configure(solver={"mu": 0.3})
    shutil.rmtree(project.path / ".snakemake")
    assert everything - project.pending() == {
        "prepare_images/samples",
        "trace_layers/layers",
        "write_table/layers",
    }


def test_what_follows_a_partial_rebuild_is_not_left_stale(project):
    project.configure(models={"cgru": {"training": {"learning_rate": 0.01}}})
    project.snakemake("results/mini/models/samples/cgru/seed0/weights.safetensors")
    os.utime(project.results / "scores/samples/cgru/seed0.npz")
    assert "stale: results/mini/scores/samples/cgru/seed0.npz" in project.echolevel(
        "audit", "results/mini", ok=False
    )
    assert computing(project.pending(SCORES)) == {"evaluate_model/samples/cgru/seed0"}


def test_an_edited_result_is_put_right(project, built):
    flip_a_byte(project.path / WEIGHTS)
    assert not computed(project.snakemake())
    assert (project.path / WEIGHTS).read_bytes() == (built.path / WEIGHTS).read_bytes()
    flip_a_byte(project.path / WEIGHTS)
    shutil.rmtree(project.path / "results/.cache")
    assert computing(project.pending()) == CGRU


def test_results_dated_ahead_are_rebuilt_when_their_settings_change(project):
    later = time.time() + 120
    for path in project.results.rglob("*"):
        os.utime(path, (later, later))
    assert project.pending() == set()
    project.configure(models={"cgru": {"training": {"learning_rate": 0.01}}})
    assert computed(project.snakemake(SCORES)) == CGRU | {"write_table/samples_scores"}
    assert project.pending(SCORES) == set()


def test_forcing_a_job_reaches_all_that_follows_whatever_the_dates(project):
    for path in (project.results / "data").rglob("*"):
        os.utime(path)
    assert project.pending(SCORES, "--forcerun", "solve_sequences") >= CGRU | {
        "write_table/samples_scores"
    }
    assert computed(project.snakemake(WEIGHTS, "--force")) == {"train_model/samples/cgru/seed0"}


def test_litter_in_a_store_harms_nothing(project):
    (project.results / "data/samples/sequences/store.zarr/.DS_Store").write_text("litter")
    project.echolevel("audit", "results/mini")
    assert computed(project.snakemake(WEIGHTS, "--force")) == {"train_model/samples/cgru/seed0"}
    (project.results / "data/samples/sequences/store.zarr/notes.txt").write_text("mine")
    assert "notes.txt" in project.echolevel("audit", "results/mini", ok=False)
    assert computing(project.pending()) == {"solve_sequences/samples"}


def test_a_damaged_cache_of_digests_only_costs_time(project):
    (project.path / ".snakemake/echolevel/hashes.json").write_text('{"cut": ')
    assert project.pending() == set()


def test_edits_during_a_run_do_not_reach_its_jobs(project, built):
    run = project.start(SCORES, "--forcerun", "solve_sequences", "train_model", "evaluate_model")
    wait_for(lambda: list(project.path.glob(".snakemake/echolevel/run-*/__main__.py")))
    project.configure(training={"learning_rate": 0.5})
    project.edit(CODE + "models/cgru.py", ".tanh()", ".sin()")
    assert computed(finish(run)) >= CGRU
    # This is also a second CPU run from the solver on, and it gives the same tables.
    for suffix in ("csv", "md", "tex"):
        name = f"tables/samples_scores.{suffix}"
        assert (project.results / name).read_bytes() == (built.results / name).read_bytes()
    assert project.record(min(CGRU))["key"] == built.record(min(CGRU))["key"]
    assert project.pending() >= CGRU


@pytest.fixture
def fresh(tmp_path):
    return Project.create(tmp_path / "fresh")


def test_a_numbered_table_needs_only_its_dataset(fresh):
    jobs = fresh.pending("table5", "--config", "study=laptop")
    assert {"write_table/bsd_scores", "train_model/bsd/cnn3d/seed0"} <= jobs
    assert all("bsd" in job for job in jobs)


def test_the_thesis_is_planned_for_slurm_and_refused_without_a_gpu(fresh):
    assert len(fresh.pending("thesis", "--profile", "slurm")) > 400
    fresh.environment["CUDA_VISIBLE_DEVICES"] = ""
    message = fresh.snakemake("thesis", ok=False)
    assert "GPU hours" in message and "snakemake laptop" in message
    assert not list(fresh.path.glob("results/**/*.*"))


@pytest.mark.parametrize(
    "override, cause",
    [
        ("solver={muu: 1}", "unknown key 'muu'; the nearest valid one is 'mu'"),
        ("width=10000000", "width: Input should be less than or equal to 16384"),
        ("models={cgru: {options: {units: 10000000}}}", "models.cgru.options.units"),
        (
            "models={cesn: {search: {grid: {"
            + ", ".join(
                f"{key}: {[i / 40 for i in range(1, 31)]}"
                for key in ("leak", "radius", "sparsity", "input_scaling")
            )
            + "}}}}",
            "the grid has 810,000 points",
        ),
    ],
    ids=["misspelt", "width", "units", "grid"],
)
def test_a_bad_setting_stops_the_run_and_names_the_study_that_was_asked_for(override, cause, fresh):
    message = fresh.snakemake("demo", "--config", override, ok=False)
    assert cause in message and "in the study demo" in message and "Traceback" not in message
    assert not (fresh.path / "results").exists()


def test_a_study_keeps_the_archive_that_it_was_built_from(fresh, archives):
    fresh.configure(datasets={"wsd": {"images": 12}}, only_datasets="wsd")
    # Were the local copies forgotten, the download would go no further than this closed port.
    fresh.edit(
        CODE + "config/archives.py", "https://www.wisdom.weizmann.ac.il", "http://127.0.0.1:9"
    )
    fresh.environment["no_proxy"] = "127.0.0.1"
    target = "results/mini/data/wsd/sequences"
    line = "name, site, archive = settings.name"
    fresh.edit(CODE + "data/download.py", line, f"1 / 0; {line}")
    fresh.snakemake(target, "--config", f"archives={archives}", ok=False)
    fresh.edit(CODE + "data/download.py", "1 / 0; ", "")
    fresh.snakemake(target)
    assert fresh.record("download_archive/Weizmann_Seg_DB_1obj.ZIP")["settings"]["supplied_sha256"]
    fresh.edit(CODE + "config/archives.py", "Seg_Evaluation_DB/download", "moved")
    assert fresh.pending(target) == set()
    before = snapshot(fresh.results)
    for folder in ("archives", "data"):
        shutil.rmtree(fresh.results / folder)
    fresh.snakemake(target)
    assert snapshot(fresh.results).keys() == before.keys()
    fresh.echolevel("audit", "results/mini")
