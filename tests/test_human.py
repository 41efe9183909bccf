"""The workflow's segmenters from people's masks, and their tables."""

import io
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from drawn import discs, save
from PIL import Image
from projects import Project, computing, read_csv
from sklearn.metrics import f1_score, jaccard_score

from echolevel import read_mask
from echolevel.commands.publish import _may_be_shown
from echolevel.data.labelled import from_archive
from echolevel.files import read_json
from echolevel.records.record import read_record
from echolevel.report.figures import human_curve, human_examples


def test_the_tables_score_the_files_that_segment_writes(tmp_path):
    own = {"folder": "images", "masks": "masks", "sequences": False}
    project = Project.create(
        tmp_path / "study",
        datasets={"samples": None, "nuclei": own},  # a user's folder may have this name
        only_models=None,
        split={"train": 0.4, "validation": 0.1, "test": 0.5},
        fitting={"models": ["fitted_esn", "forest", "otsu"], "labelled": [50, "all"], "seconds": 1},
    )
    examples = [discs(seed) for seed in range(10)]
    larger = [e._replace(pixels=e.pixels.repeat(3, 0).repeat(3, 1)) for e in examples]
    save(project.path, larger)
    project.snakemake()
    tables = project.results / "tables"
    human, by_image = (
        read_csv(tables / f"nuclei_{name}.csv") for name in ("human", "human_images")
    )
    assert list(human) == ["fitted_esn", "forest", "otsu", "solver (all splits)"]
    assert [row["images"] for row in human.values()] == ["5", "5", "5", "10"]
    assert read_csv(tables / "nuclei_human_labelled.csv")["forest/50"]["iou"] == ""

    model = project.results / "fitted/nuclei/forest/all/seed0"
    project.echolevel("segment", "images", "--out", "out", "--model", model)
    ids, scores = read_json(project.results / "data/nuclei/split.json")["ids"], []
    for name in ids["test"]:
        truth = read_mask(project.path / "masks" / name).ravel()
        written = Image.open(project.path / "out" / name).resize((112, 96), Image.BILINEAR)
        found = np.asarray(written).ravel() >= 128
        scores.append([jaccard_score(truth, found), f1_score(truth, found)])
        assert float(by_image[name]["forest_iou"]) == pytest.approx(scores[-1][0], abs=1e-5)
    stated = [float(human["forest"][column]) for column in ("iou", "dice")]
    assert stated == pytest.approx(np.mean(scores, 0), abs=1e-5)
    gain = float(human["fitted_esn"]["iou"]) - stated[0]
    assert float(human["fitted_esn"]["over_peer"]) == pytest.approx(gain, abs=1e-5)
    assert sorted(read_json(model / "settings.json")["images"]) == sorted(ids["train"])
    why = project.echolevel(
        "why", tables / "nuclei_human.csv", "--row", "forest", "--column", "iou"
    )
    assert (
        "(the same)" in why and "fit_segmenter/nuclei/forest/all" in why and "otsu/all" not in why
    )
    project.echolevel("audit", "results/mini")
    figure = read_record(project.results, "draw_figure/nuclei_human_examples")
    assert not _may_be_shown(project.results, figure)

    # With the test images' masks inverted, the model stays the same and its score falls.
    weights = (model / "weights.safetensors").read_bytes()
    for name in ids["test"]:
        Image.fromarray(~read_mask(path := project.path / "masks" / name).filled()).save(path)
    assert "prepare_images/nuclei" not in computing(project.pending())
    project.snakemake("human", "--config", "only_models=forest")
    assert (model / "weights.safetensors").read_bytes() == weights
    human = read_csv(tables / "nuclei_human.csv")
    assert float(human["forest"]["iou"]) < 0.05 and "otsu" not in human


def test_the_nuclei_are_built_in_and_their_pictures_may_be_published(archives, tmp_path):
    project = Project.create(
        tmp_path / "study",
        archives=str(archives),
        datasets={"samples": None, "nuclei": {"images": 30, "sequences": False}},
        only_models=["solver"],
        fitting={"labelled": [5]},
    )
    project.snakemake("human")
    human = read_csv(project.results / "tables/nuclei_human.csv")
    assert float(human["solver (all splits)"]["iou"]) > 0.7 and human["solver"]["images"] == "6"
    figure = read_record(project.results, "draw_figure/nuclei_human_examples")
    assert _may_be_shown(project.results, figure)


@pytest.mark.parametrize("figure", [human_curve, human_examples])
def test_a_figure_says_why_it_has_nothing_to_show(figure):
    evidence = SimpleNamespace(
        dataset="cats",
        models={"forest": "peer"},
        settings=SimpleNamespace(labelled=[5]),
        arrays=lambda *name: [{"images": []}],
    )
    [axes] = figure.draw(evidence).axes
    assert not axes.axison and "too few" in axes.texts[0].get_text()


def test_the_real_archives_masks(archives):
    name, read = next(iter(from_archive(archives / "stage1_train.zip", "nuclei").items()))
    with zipfile.ZipFile(archives / "stage1_train.zip") as archive:
        members = [member for member in archive.namelist() if member.startswith(f"{name}/masks/")]
        each = [np.asarray(Image.open(io.BytesIO(archive.read(member)))) for member in members]
    assert len(each) > 1 and np.array_equal(read().mask, np.any(each, 0))
    examples = [
        read() for read in from_archive(archives / "Weizmann_Seg_DB_1obj.ZIP", "wsd").values()
    ]
    assert len(examples) >= 2
    assert all(0 < e.mask.mean() < 0.9 and e.pixels.shape == (*e.mask.shape, 3) for e in examples)
