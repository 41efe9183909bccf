"""The whole demo, as it ships."""

import shutil

from projects import ROOT, Project, read_csv

from echolevel.report.catalogue import ENTRIES


def test_the_demo_builds_every_kind_of_result_once(tmp_path):
    project = Project.create(tmp_path / "demo")
    shutil.copy(ROOT / "config.yaml", project.path)
    project.snakemake("demo")
    assert "Nothing to be done" in project.snakemake("demo")
    results = project.path / "results/demo"
    made = {path.stem.removeprefix("samples_") for path in results.glob("*s/*.*")}
    assert {entry.part for entry in ENTRIES} - made == {
        "human"
    }  # the photographs have no human masks
    scores = read_csv(results / "tables/samples_scores.csv")
    trained = [row for row in scores.values() if row["group"] != "baseline"]
    assert len(trained) == 10
    assert all(float(row["iou_low"]) > float(scores["white_noise"]["iou_high"]) for row in trained)
    assert (
        float(scores["local_esn"]["skill"]) > 0 and float(scores["local_esn"]["rollout_iou"]) > 0.8
    )
    assert read_csv(results / "tables/ablations.csv")["cgru+weight_decay"]["status"] == "collapsed"
    assert not any("Table " in path.read_text()[:30] for path in results.glob("tables/*.md"))
    project.echolevel("audit", "results/demo")
