"""IoU with the solver's mask at each step of a roll-out."""

import numpy as np
from matplotlib.figure import Figure

from echolevel.report.colours import line_style
from echolevel.report.evidence import Evidence
from echolevel.report.panels import by_group, legend_below, panels


def draw(evidence: Evidence) -> Figure:
    groups = by_group(evidence)
    baselines = [model for model, group in evidence.models.items() if group == "baseline"]
    figure, grid = panels(1, len(groups), 4.1, sharey=True)
    for axes, (heading, models) in zip(grid[0], groups.items(), strict=True):
        for model in models + baselines:
            iou = 100 * evidence.curve(model, "rollout")
            axes.plot(np.arange(len(iou)) + 1, iou, label=model, **line_style(model))
        axes.set(title=heading, xlabel="Step", ylim=(0, 101))
    grid[0, 0].set_ylabel("IoU on the test split (%)")
    legend_below(figure)
    return figure
