"""The models that come with the package."""

import json

import numpy as np
import pytest
from PIL import Image
from projects import ROOT
from skimage import data

import echolevel
from echolevel import shipped
from echolevel.cli import main
from echolevel.errors import UserError
from echolevel.records.digests import file_digest

NAMES = ["convgru", "local_esn", "local_esn_data", "rls"]


def test_they_are_those_behind_the_published_scores():
    assert shipped.names() == NAMES
    for name in NAMES:
        record = ROOT / f"results/published/provenance/train_model/bsd/{name}/seed0.json"
        outputs = json.loads(record.read_text())["outputs"]
        for output in (outputs["weights"], outputs["settings"]):
            file = ROOT / "workflow/echolevel/shipped" / name / output["path"].rpartition("/")[2]
            assert file_digest(file) == output["sha256"], "run make ship"


@pytest.mark.filterwarnings("ignore:the mask has not settled")
@pytest.mark.parametrize("name", NAMES)
def test_from_a_checkerboard_each_ends_near_the_solver(name):
    image = data.camera()[::8, ::8]
    ours, solvers = (echolevel.segment(image, thesis=True, model=model) for model in (name, None))
    assert (ours == solvers).mean() > 0.9


def test_the_command_takes_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "local_esn").mkdir()  # as after --out local_esn
    disc = np.hypot(*np.mgrid[-40:40, -50:50]) < 25
    Image.fromarray(np.uint8(60 + 120 * disc)).save("disc.png")
    with pytest.raises(SystemExit) as stop:
        main(["segment", "disc.png", "--out", "local_esn", "--model", "local_esn"])
    assert stop.value.code == 0
    assert (echolevel.read_mask("local_esn/disc.png") == disc).mean() > 0.99
    with pytest.raises(UserError, match="no folder local-esn, and the shipped models are convgru"):
        echolevel.segment(disc, model="local-esn")
