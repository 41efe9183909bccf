"""The first test images, people's masks, and those of each fitted segmenter."""

import numpy as np
from matplotlib.figure import Figure

from echolevel.report.evidence import Evidence
from echolevel.report.human import NONE_SCORED, Agreement
from echolevel.report.panels import message, picture_grid


def draw(evidence: Evidence) -> Figure:
    key = Agreement(evidence).key
    first_seeds = {m: evidence.arrays("fit_shown", *key(m))[0] for m in evidence.models}
    shown = {model: arrays for model, arrays in first_seeds.items() if len(arrays["images"])}
    if not shown:
        return message(NONE_SCORED)
    any_model = next(iter(shown.values()))
    masks = [any_model["human"], *(arrays["masks"] for arrays in shown.values())]
    columns = [any_model["images"], *(np.uint8(255) * m[..., None].repeat(3, -1) for m in masks)]
    return picture_grid(list(zip(*columns, strict=True)), ["Image", "People", *shown])
