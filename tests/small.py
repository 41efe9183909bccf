"""Small real data and small models, for tests that call the library directly."""

from importlib import import_module
from pathlib import Path

import numpy as np
import torch

from echolevel import chan_vese
from echolevel.config.design import Design
from echolevel.config.load import Configuration
from echolevel.config.options import KINDS
from echolevel.data.augment import to_bytes
from echolevel.data.batches import Sequences
from echolevel.data.reader import resize
from echolevel.data.sources import samples
from echolevel.evaluation.inference import windows
from echolevel.models.build import build_model

ROOT = Path(__file__).resolve().parents[1]
THESIS_MODELS = ["cesn", "crnn", "clstm", "cgru", "cnn3d"]
MODELS = [*THESIS_MODELS, "esn", "local_esn", "local_esn_data", "convgru", "rls"]
SPATIAL_MODELS = ["cgru_spatial", "cesn_spatial"]
MODELS += ["lsm", "evolino", *SPATIAL_MODELS]


def photographs(count, height=64, width=None):
    crops = samples(count, seed=5)
    return np.array([to_bytes(resize(crop.pixels, height, width or height)) for crop in crops])


def sequences(count, steps=12, size=64, device="cpu"):
    """From the sine board, which starts to move at once."""
    images = photographs(count, size)
    return held(images, chan_vese(images, steps, start="sine"), device)


def held(images, masks, device="cpu"):
    whole = (slice(None), 0, np.packbits(masks, axis=-1))
    return Sequences.of(images[:, None], masks.shape[1] - 1, [whole], device, mean=0.5, std=0.25)


def design(study="demo", /, **overrides):
    return Design(study, Configuration.read(ROOT / "config.yaml", overrides).study(study), ROOT)


def settings(name, study="demo", options=None, **training):
    config = design(study).models[name]
    return config.changed("test", {"options": options or {}, "training": training}).settings


def training(**changes):
    return settings("convgru", **changes).training


def built(kind, size=64, **options):
    """A built-in model with its default options, whatever the studies set."""
    module, name = KINDS[kind].path.rsplit(".", 1)
    return getattr(import_module(module), name)(size, KINDS[kind].options(**options))


def model(name, study="demo", size=64, **options):
    return build_model(settings(name, study, options).model, size, seed=0)


def exact(name):
    """Options that turn rounding to bfloat16 off, where a model has it."""
    mixed = [*THESIS_MODELS, *SPATIAL_MODELS, "convgru", "rls"]
    return {"mixed_precision": False} if name in mixed else {}


def teacher_forced(model, batch):
    """The logits of M_1 to M_T, each from the solver's masks before it."""
    return torch.cat([logits for _, logits, _ in windows(model, batch)], 1)
