"""What an earlier release stored still opens. The release itself, from git, stores it."""

import os
import subprocess
import sys

import pytest
import small
import torch

from echolevel.errors import UserError
from echolevel.models.saved import load_model

#: Each release's commit, and the format of its weights.
RELEASES = {"0.1.0": ("3bbd877", 1), "0.2.0": ("741d45e", 2), "0.3.0": ("a4c14ea", 3)}
NAMES = ["cesn", "cnn3d", "esn", "local_esn", "local_esn_data", "convgru", "rls"]

TRAIN = """
import sys, pathlib, small, torch
from echolevel.training.loop import Training
from echolevel.training.saved import save_model

# The other keys that every release's train stage wrote.
REST = dict(
    seed=0, search={"points": 0, "winner": {}}, decodings={"threshold": 0.5}, decoding="threshold",
    informed=False, parameters=1, size=64, mean=0.5, std=0.25,
    solver=small.design().study.solver.model_dump(),
)
data = small.sequences(6)
for name in sys.argv[1:]:
    settings = small.settings(name, options=small.exact(name), epochs=1, batches_per_epoch=2)
    model, folder = small.model(name, **small.exact(name)), pathlib.Path(name)
    training = Training(model, data, data.head(1), settings["training"], 0)
    save_model(folder, model, settings | training.run(folder / "checkpoint", 1e9) | REST)
    image, masks = data.batch(slice(2))
    torch.save(model.eval()(image, masks[:, :-1], None)[0].detach(), folder / "logits.pt")
"""


@pytest.fixture(scope="module", params=RELEASES)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    parts = ["workflow", "tests/small.py", "config.yaml"]
    commit, version = RELEASES[request.param]
    command = ["git", "archive", commit, *parts]
    archive = subprocess.run(command, cwd=small.ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(["workflow", "tests"])}
    subprocess.run([sys.executable, "-c", TRAIN, *NAMES], cwd=folder, env=environment, check=True)
    return folder, version


def test_released_weights_predict_what_they_did(stored):
    folder, version = stored
    batch = small.sequences(6).batch(slice(2))
    for name in NAMES:
        model, settings = load_model(folder / name)
        assert settings.format == version
        then = torch.load(folder / name / "logits.pt").sigmoid()
        assert (small.teacher_forced(model, batch).sigmoid() - then).abs().max() < 1e-3, name


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"format": 5}', "has format 5"),
        ('{"format": 3}', "settings.json is damaged: model field required"),
        ('{"format": 3, "mo', "settings.json is damaged"),
        ("[1]", "settings.json is damaged"),
    ],
)
def test_settings_that_are_damaged_or_from_a_later_release_are_refused(text, cause, tmp_path):
    (tmp_path / "weights.safetensors").touch()
    (tmp_path / "settings.json").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_model(tmp_path)
