"""The whole demo, as it ships."""

import shutil

import numpy as np
from projects import ROOT, Project, read_csv

from echolevel.evaluation.scorefile import read_arrays
from echolevel.report.catalogue import ENTRIES


def test_the_demo_builds_every_kind_of_result_once(tmp_path):
    project = Project.create(tmp_path / "demo")
    shutil.copy(ROOT / "config.yaml", project.path)
    project.snakemake("demo")
    assert "Nothing to be done" in project.snakemake("demo")
    results = project.path / "results/demo"
    made = {path.stem.removeprefix("samples_") for path in results.glob("*s/*.*")}
    # The photographs have no human masks, and the thesis prints no reservoir for them.
    assert {e.part for e in ENTRIES if e.target != "human"} - made == {"printed_reservoirs"}
    scores = read_csv(results / "tables/samples_scores.csv")
    trained = [row for row in scores.values() if row["group"] != "baseline"]
    assert len(trained) == 15
    assert all(float(row["iou_low"]) > float(scores["white_noise"]["iou_high"]) for row in trained)
    assert (
        float(scores["local_esn"]["skill"]) > 0 and float(scores["local_esn"]["rollout_iou"]) > 0.8
    )
    assert float(scores["local_esn_data"]["rollout_iou"]) > 0.8
    for name in ("lsm", "evolino"):
        assert float(scores[name]["iou"]) > float(scores["checkerboard"]["iou"])
    five = [name for name, row in scores.items() if row["group"] == "thesis"]
    for name in five:  # no bare checkerboard in the grid of examples
        last = read_arrays(results / f"scores/samples/{name}/seed0.masks.npz")["next_step"]
        board = read_arrays(results / "scores/samples/checkerboard.masks.npz")["next_step"]
        assert np.unpackbits(last ^ board).mean() > 0.1, name
    assert read_csv(results / "tables/claims.csv")["4"]["experiment"] == "as coded, reduced"
    reproduction = read_csv(results / "tables/reproduction.csv")
    assert [row["model"] for row in reproduction.values()] == five
    for row in reproduction.values():
        assert row["written_iou"] == scores[row["model"]]["iou"] != row["iou"] != row["train_iou"]
        assert float(row["copy_iou"]) > 0.99 > float(row["thumbnail_iou"])
    assert read_csv(results / "tables/ablations.csv")["cgru+weight_decay"]["status"] == "collapsed"
    assert not any("Table " in path.read_text()[:30] for path in results.glob("tables/*.md"))
    project.echolevel("audit", "results/demo")
