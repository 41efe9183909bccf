"""A user's own images and model, in a folder with a space and with awkward file names."""

import re
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from projects import ROOT, Project, read_csv, rules
from small import photographs

from echolevel import chan_vese
from echolevel.engine.today import Today
from echolevel.errors import UserError

AWKWARD = ["=1+1", "a_b & c", "100%", "<b>x", "é 名前", "$(touch pwned)", "it's"]
#: The model of the how-to, so that the page is known to work.
MODEL = re.search(r"```python\n(.*?)```", (ROOT / "docs/own-model.md").read_text(), re.DOTALL)[1]


def make_project(path):
    project = Project.create(
        path,
        datasets={
            "samples": None,
            "my_cells": {"folder": "my scans", "masks": "my scans/labels", "group_by": "folder"},
        },
        models={"mine": {"file": "my model.py", "options": {"channels": 4}}},
        only_models=["mine"],
        size=32,
    )
    (path / "my model.py").write_text(MODEL)
    for index, image in enumerate(photographs(14, 60, 80)):
        name = f"patient {index // 2}/{AWKWARD[index % 7]}"
        for top, picture in (
            ("my scans", image),
            ("my scans/labels", chan_vese(image[None])[0, -1]),
        ):
            (path / top / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(path / top / f"{name}.PNG")
    Image.new("L", (9, 9)).save(path / "my scans/patient 0/blank.jpg")
    (path / "my scans/.DS_Store").write_text("litter")
    return project


def test_own_images_and_model_from_start_to_finish(tmp_path):
    project = make_project(tmp_path / "my study & more")
    project.snakemake()
    tables = project.results / "tables"
    scores = read_csv(tables / "my_cells_scores.csv")
    assert float(scores["mine"]["iou"]) > float(scores["white_noise"]["iou"])
    assert float(scores["mine"]["rollout_iou"]) > float(scores["white_noise"]["rollout_iou"])
    for name in ("parameters", "cost", "human"):
        assert "mine" in read_csv(tables / f"my_cells_{name}.csv")
    assert read_csv(tables / "my_cells_human.csv")["solver (all splits)"]["images"] == "14"
    assert {row["verdict"] for row in read_csv(tables / "claims.csv").values()} == {"not tested"}
    ids = project.record("prepare_images/my_cells")["outputs"]["listing"]["path"]
    splits = re.split(
        r'"(?:validation|test)": \[', (project.results / ids).read_text().split('"sha256"')[0]
    )
    assert sum(len(set(re.findall(r"patient \d", part))) for part in splits) == 7
    assert not list(tmp_path.rglob("pwned"))
    assert list(project.results.glob("logs/tensorboard/train_model/my_cells/mine/**/events.*"))
    assert "my model.py" in project.record("train_model/my_cells/mine/seed0")["code"]["files"]
    project.echolevel("audit", "results/mini")

    model = (
        "segment",
        "my scans/patient 1",
        "--out",
        "out",
        "--model",
        "results/mini/models/my_cells/mine/seed0",
    )
    assert "--code" in project.echolevel(*model, ok=False)
    project.echolevel(*model, "--code", "my model.py")

    project.edit("my model.py", "class ", "# A remark.\nclass ")
    (project.path / "my scans/patient 0/blank.jpg").touch()
    assert project.pending() == set()
    (project.path / "my scans/labels/patient 0/=1+1.PNG").unlink()
    assert project.pending() == {
        "score_on_masks/my_cells/mine/seed0",
        "score_solver_on_masks/my_cells",
        "write_table/my_cells_human",
        "write_table/my_cells_human_images",
        "write_page/index",
    }
    Image.new("L", (8, 8)).save(project.path / "my scans/patient 0/blank.jpg")
    assert {"prepare_images", "train_model"} <= rules(project.pending())


def test_a_new_model_retrains_no_other_and_a_cheat_is_stopped(project):
    (project.path / "cheat.py").write_text(
        MODEL.replace("signs = 2 * masks - 1", "signs = 2 * masks.roll(-1, 1) - 1")
    )
    project.configure(models={"cheat": {"file": "cheat.py"}}, only_models=["cesn", "cgru", "cheat"])
    assert [job for job in project.pending() if "train" in job] == [
        "train_model/samples/cheat/seed0"
    ]
    ending = project.snakemake("results/mini/models/samples/cheat/seed0/history.csv", ok=False)[
        -900:
    ]
    assert "cheat.py is not causal" in ending


def faults(project):
    with pytest.raises(UserError) as caught:
        Today().jobs(project.path / "results", "mini")
    return str(caught.value)


def test_every_bad_file_is_listed_in_one_message(tmp_path):
    project = make_project(tmp_path / "study")
    scans = project.path / "my scans"
    (scans / "text.png").write_text("not a picture")
    tifffile.imwrite(scans / "stack.tif", np.zeros((5, 8, 8), np.uint8))
    tifffile.imwrite(scans / "holes.tif", np.full((8, 8), np.nan, np.float32))
    Image.new("1", (9000, 9000)).save(scans / "huge.png")
    Image.new("L", (8, 8)).save(scans / "labels/orphan.png")
    Image.new("L", (60, 80)).save(scans / "labels/patient 0/=1+1.PNG")
    message = faults(project)
    for line in (
        "text.png: it is not a PNG",
        "stack.tif: it is a stack of 5 frames",
        "holes.tif: it holds NaN",
        "huge.png: it has more than the limit",
        "orphan.png: no image has this mask's name",
        "=1+1.PNG: it is 60x80, but its image is 80x60",
    ):
        assert line in message


def test_too_few_images_and_faulty_model_entries(tmp_path):
    project = make_project(tmp_path / "study")
    for index in range(2, 7):
        for top in ("my scans", "my scans/labels"):
            shutil.rmtree(project.path / top / f"patient {index}")
    assert "too few images to split" in faults(project)
    assert "nearest valid one is 'channels'" in faults(
        project.configure(models={"mine": {"options": {"chanels": 1}}})
    )
    project.edit("my model.py", "class ", "clas ")
    assert "my model.py, line" in faults(project)
