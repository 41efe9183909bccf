"""Unchanged weights on other sizes and other images."""

import json

import pytest
from projects import Project, computed, read_csv
from small import design

import echolevel
from echolevel.data.store import Store
from echolevel.errors import UserError


def test_weights_are_tested_on_images_that_no_training_saw(tmp_path, archives):
    project = Project.create(
        tmp_path / "study",
        archives=str(archives),
        datasets={"samples": {"images": 30}, "cifar10": {"images": 20}},
        only_models=["convgru"],
        size=32,
        transfer={"models": ["convgru"], "images": 50, "sizes": {128: None, 48: 5}},
    )
    output = project.snakemake("transfer", "results/mini/scores/samples/convgru/seed0.npz")
    assert [job for job in computed(output) if "train" in job] == [
        "train_model/samples/convgru/seed0"
    ]

    def ids(dataset):
        return json.loads((project.results / f"data/{dataset}/split.json").read_text())["ids"]

    assert ids("samples+48px")["test"] == ids("samples")["test"][:5]
    assert Store(project.results / "data/samples+48px/images").shape("test") == (5, 1, 48, 48)
    assert ids("cifar10+32px")["test"] == ids("cifar10")["test"]
    unseen = set(ids("cifar10+unseen")["test"])
    assert len(unseen) == 50 and not any(unseen & set(names) for names in ids("cifar10").values())
    # On its own test images at its own size, a model scores what it scores in the study.
    table, scores = (
        read_csv(project.results / "tables/transfer.csv"),
        echolevel.load_scores(project.results),
    )
    own = scores[(scores.dataset == "samples") & (scores.model == "convgru")].rollout_iou.mean()
    assert float(table["samples+32px/convgru"]["rollout_iou"]) == pytest.approx(own, abs=1e-6)
    assert len(table) == 8
    project.echolevel("audit", "results/mini")


def test_a_model_with_dense_layers_is_refused():
    with pytest.raises(UserError, match="transfer.models: cgru runs only at the size"):
        design("laptop", transfer={"models": ["cgru"]})
