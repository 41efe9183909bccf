"""The scores that the thesis prints, and those logged in its repository. Only shown beside ours."""

from functools import cache
from pathlib import Path

import pandas as pd

from echolevel.config.training import SavedSettings

#: In Tables 3, 5, 7 and 9, each heading of a model's row stands over another measure.
HOLDS = {"precision": "f1", "recall": "precision", "f1": "recall"}
#: The scale at which the thesis's code made those scores.
FULL_WIDTH, FULL_FRAMES = 4096, 79


def width_of(settings: SavedSettings) -> int:
    """Of one of the five networks, to set beside ``FULL_WIDTH``."""
    return settings.model.options.get("units") or settings.model.options.get("dense", 0)


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(name), index_col=["dataset", "model"]) / 100


@cache
def printed_scores() -> pd.DataFrame:
    """Fractions by dataset and model, each under its right heading."""
    printed = _read("printed_scores.csv")
    noise = printed.index.get_level_values("model") == "white_noise"
    return pd.concat([printed[~noise].rename(columns=HOLDS), printed[noise]])


@cache
def logged_scores() -> pd.DataFrame:
    return _read("logged_scores.csv")


def printed_iou(dataset: str) -> dict[str, float]:
    """By model. Empty for a dataset that the thesis does not have."""
    return {model: iou for (own, model), iou in printed_scores().iou.items() if own == dataset}
