"""Published results are enough to go on from."""

import shutil

import numpy as np
import pytest
from projects import CGRU, CODE, SCORES, computed, computing, flip_a_byte, read_csv

import echolevel
from echolevel.commands.audit import audit
from echolevel.commands.why import explain
from echolevel.config.report import ReportSettings
from echolevel.records.record import DamagedRecord, read_record
from echolevel.report.evidence import Evidence
from echolevel.report.figures import examples


@pytest.fixture
def clone(project):
    """The project with its published results, and nothing else that it has built."""
    shutil.copytree(project.results, project.path / "results/demo")
    project.echolevel("publish", "results/mini")
    for name in ("results/mini", "results/demo", "results/.cache", ".snakemake"):
        shutil.rmtree(project.path / name)
    return project


def test_they_hold_no_pixel_of_the_study_and_can_be_audited(clone):
    published = clone.path / "results/published"
    assert (published / "figures/samples_loss.png").exists()
    assert not list(published.glob("figures/*examples*"))
    assert not [k for path in published.rglob("*.npz") for k in np.load(path) if "image" in k]
    assert "settings that made these results are today's" in clone.echolevel("audit", published)
    output = clone.configure(datasets={"mine": {"folder": "absent"}}).echolevel("audit", published)
    assert "settings that made these results are today's" in output
    clone.edit(CODE + "models/cgru.py", ".tanh()", ".sin()")
    output = clone.configure(solver={"mu": 0.3}).echolevel("audit", "results/published")
    assert "under models/" in output and "moved on since, in: echolevel/models/cgru.py" in output
    assert "settings have moved on since: solver.mu 0.2 -> 0.3" in output
    flip_a_byte(published / "tables/claims.md")
    (published / "figures/samples_loss.png").unlink()
    assert len(audit(published).faults) == 2
    (published / "publish.json").write_text('{"format": 1, "fil')
    output = clone.echolevel("audit", "results/published", ok=False)
    assert "publish.json is damaged" in output and "Traceback" not in output


def test_their_records_share_the_lists_of_code_and_notice_an_edit_there(clone, built):
    published, job = clone.path / "results/published", "train_model/samples/cgru/seed0"
    record = read_record(published, job)
    assert record == read_record(built.results, job)
    assert "cgru.py" not in (published / f"provenance/{job}.json").read_text()
    listing = published / f"code/{record.code.sha256}.json"
    listing.write_text(listing.read_text().replace("cgru.py", "other.py"))
    with pytest.raises(DamagedRecord, match="was edited"):
        read_record(published, job)
    listing.unlink()
    with pytest.raises(DamagedRecord, match=f"{listing.name} is missing"):
        read_record(published, job)


def test_a_clone_remakes_tables_and_curves_and_recomputes_cells(clone):
    published = clone.path / "results/published"
    names = ["tables/samples_scores.csv", "tables/claims.tex", "figures/samples_rollout.png"]
    before = [(published / name).read_bytes() for name in names]
    for name in names:
        (published / name).unlink()
    clone.snakemake(*(f"results/published/{name}" for name in names))
    clone.snakemake("paper")
    assert (clone.path / "paper.pdf").read_bytes() == (published / "paper.pdf").read_bytes()
    assert [(published / name).read_bytes() for name in names] == before
    assert not clone.results.exists() and not audit(published).faults
    for path in published.glob("tables/*.csv"):
        row, cells = next(iter(read_csv(path).items()))
        column = list(cells)[-2]
        assert explain(path, row, column).cell.recomputed == cells[column]
    assert set(echolevel.load_scores(published).model) > {"cgru", "copy"}

    clone.edit(CODE + "report/tables/scores.py", '"data-driven"', '"plain"')
    (published / names[0]).unlink()
    assert "other code" in clone.snakemake(f"results/published/{names[0]}", ok=False)
    assert not (published / names[0]).exists()


def test_a_clone_continues_the_study_and_trains_only_what_is_missing(clone, built):
    assert computed(clone.snakemake(SCORES)) == {"write_table/samples_scores"}
    assert (clone.path / SCORES).read_bytes() == (built.path / SCORES).read_bytes()
    shutil.rmtree(clone.results)
    shutil.rmtree(clone.path / "results/.cache")
    clone.configure(seeds=[0, 1])
    new = {
        job.replace("cgru/seed0", f"{model}/seed1") for job in CGRU for model in ("cgru", "cesn")
    }
    data = {f"{rule}/samples" for rule in ("prepare_images", "solve_sequences", "score_baselines")}
    assert computing(clone.pending()) == new | data
    assert computing(computed(clone.snakemake())) == new | data
    assert read_csv(clone.path / SCORES)["cgru"]["seeds"] == "2"
    assert "Not here" in clone.echolevel("audit", "results/mini")
    assert "Nothing to be done" in clone.snakemake()


def test_a_stand_in_figure_has_the_masks_and_not_the_images(built):
    record = read_record(built.results, "draw_figure/samples_examples")
    inputs = {name: built.results / entry.path for name, entry in record.inputs.items()}

    def sheet(part):
        settings = ReportSettings.model_validate(record.settings | {"part": part})
        return examples.draw(Evidence(settings, inputs)).axes[0].images[0].get_array()

    whole, alone = sheet("examples"), sheet("examples_masks")
    assert len(np.unique(whole)) > 100 and len(np.unique(alone)) == 3  # black, white, the frames
    assert np.array_equal(whole[:, -alone.shape[1] :], alone)


def test_a_part_of_a_study_can_be_published(project):
    project.configure(datasets={"wsd": {"images": 10}})
    jobs = project.pending("publish", "--config", "only_datasets=wsd", "only_models=cgru")
    assert {"train_model/wsd/cgru/seed0", "draw_figure/wsd_examples_masks"} <= jobs
    assert "draw_figure/sequence" in jobs and not [j for j in jobs if "train_model/samples" in j]


def test_publishing_one_more_part_keeps_the_published_ones(clone):
    clone.snakemake(SCORES, "--config", "only_models=esn")
    assert {"cesn", "cgru", "esn"} <= {*read_csv(clone.path / SCORES)}
