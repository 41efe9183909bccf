"""Figure 27."""

import math

import numpy as np
from matplotlib.figure import Figure

from echolevel.report.colours import line_style
from echolevel.report.columns import MEASURES
from echolevel.report.evidence import Evidence
from echolevel.report.panels import legend_below, panels
from echolevel.report.reservoirs import iou_of, layout, lines, mean_score

LABELS = {"units": "Reservoir size", "leak": "Leaking rate", "radius": "Spectral radius"}
OTHERS = {"precision": ("^--", "#0072B2"), "recall": ("v:", "#009E73"), "f1": ("s-.", "#000000")}


def draw(evidence: Evidence) -> Figure:
    factors = lines(evidence)
    rows = math.ceil(len(factors) / 2)
    figure, grid = panels(rows, min(2, len(factors)), 1.2 + 2.3 * rows, sharey=True)
    style = line_style(layout(evidence).model)
    for axes, (factor, line) in zip(grid.flat, factors.items(), strict=False):
        numeric = all(type(value) in (int, float) for value in line)
        values = sorted(line) if numeric else list(line)
        x = values if numeric else list(map(str, values))
        iou, low, high = 100 * np.array([iou_of(line[v]).estimate()[:3] for v in values]).T
        axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
        axes.plot(x, iou, marker="o", label="IoU, with its 95% interval", **style)
        for metric, (look, colour) in OTHERS.items():
            scores = [100 * mean_score(evidence, line[value], metric) for value in values]
            axes.plot(x, scores, look, color=colour, linewidth=0.8, label=MEASURES[metric])
        if numeric and values[-1] > 40 * values[0] > 0:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlabel(LABELS.get(factor, factor.capitalize()))
    for axes in grid.flat[len(factors) :]:
        axes.set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel("Test score (%)")
    legend_below(figure)
    return figure
