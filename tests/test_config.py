"""config.yaml as users type it."""

import re

import pytest
from small import ROOT, THESIS_MODELS, design

from echolevel.config.load import Configuration
from echolevel.engine.today import Today
from echolevel.errors import UserError

TEXT = (ROOT / "config.yaml").read_text()


def keys(folder, content, study="laptop"):
    (folder / "config.yaml").write_bytes(content)
    return {job.id: job.key for job in Today().jobs(folder / "results", study).values()}


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("0.0001", "1e-4").replace("lambda1: 1,", "lambda1: 1.0,").encode(),
        TEXT.replace("crnn: {}", "crnn:").replace("mu: 0.2", "mu: '0.2'").encode(),
    ],
    ids=["windows", "utf-16", "exponent", "loose"],
)
def test_other_spellings_plan_the_same_jobs(content, tmp_path):
    assert content != TEXT.encode()
    assert keys(tmp_path, content) == keys(tmp_path, TEXT.encode())


@pytest.mark.parametrize(
    "overrides, message",
    [
        ({"studdy": "demo"}, "'studdy'.*nearest valid one is 'study'"),
        ({"study": "lapto"}, "nearest valid one is 'laptop'"),
        ({"training": {"epocs": 3}}, "training: unknown key 'epocs'.*'epochs'"),
        ({"training": {"optimiser": "adam"}}, "training.optimiser.*'adamw'"),
        ({"training": {"epochs": True}}, "training.epochs: must be a number"),
        ({"solver": {"dt": -1}}, "solver.dt.*greater than 0"),
        ({"solver": {"mu": float("nan")}}, "solver.mu"),
        ({"split": {"train": 0.9}}, "split.*add up to 1"),
        ({"seeds": [1, 1]}, "seeds.*twice"),
        ({"models": {"cgruu": {}}}, "models.cgruu.*'cgru'"),
        ({"models": {"copy": {"kind": "cgru"}}}, "name is taken"),
        ({"models": {"cesn": {"options": {"lek": 1}}}}, "models.cesn.options.*'leak'"),
        ({"models": {"rls": {"options": {"chanels": 1}}}}, "models.rls.options.*'channels'"),
        ({"models": {"cesn": {"search": {"grid": {"leak": [2]}}}}}, "search.options.leak"),
        ({"models": {"crnn": {"search": {"grid": {"training.rate": [1]}}}}}, "'learning_rate'"),
        ({"datasets": {"cifar1": {}}}, "datasets.cifar1.*'cifar10'"),
        ({"datasets": {"R&D": {"folder": "x"}}}, "datasets.R&D.*letter or digit"),
        ({"datasets": {"=a": {"folder": "x"}}}, "letter or digit"),
        ({"only_models": "cgru, rsl"}, "only_models.*'rls'"),
        ({"sweep": {"dataset": "wds"}}, "sweep.dataset.*'wsd'"),
        ({"training": {"target_frame": 80}}, "target_frame only under as_coded"),
        ({"as_coded": {"solver": {"steps": 50}}}, "as_coded: training.target_frame"),
        ({"as_coded": {"training": {"epocs": 1}}}, "as_coded: training: unknown key 'epocs'"),
        ({"size": 256}, "size: cesn cannot run at 256"),
    ],
)
def test_a_fault_names_its_key(overrides, message):
    with pytest.raises(UserError, match=re.compile(message, re.DOTALL)):
        design("laptop", **overrides)


@pytest.mark.parametrize(
    "text, message",
    [
        (TEXT + "size: 32\n", "duplicate key"),
        ('archives: "C:\\data"\n', "single quotes"),
        ("", "keys"),
    ],
    ids=["repeated", "backslash", "empty"],
)
def test_faulty_yaml(text, message, tmp_path):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        Configuration.read(tmp_path / "config.yaml")


def test_the_thesis_study_is_the_thesiss():
    thesis = design("thesis")
    assert len({tuple(point.values()) for point in thesis.series["search-cesn"].points}) == 96
    assert thesis.models["cgru"].settings.model.options["units"] == 4096


def test_a_search_takes_any_models_keys_as_typed_on_the_command_line():
    grid = {"dropout": ["0", "0.5"], "training.learning_rate": ["1e-3"]}
    points = design(models={"cgru": {"search": {"grid": grid}}}).series["search-cgru"].points
    assert points == [{"dropout": value, "training.learning_rate": 0.001} for value in (0, 0.5)]


def test_the_five_thesis_models_have_one_budget():
    for study in ("thesis", "laptop", "demo"):
        budgets = [design(study).models[name].settings.training for name in THESIS_MODELS]
        assert budgets == budgets[:1] * 5
