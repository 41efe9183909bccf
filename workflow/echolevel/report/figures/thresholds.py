"""Next-step scores at other decision thresholds, from the stored counts."""

import numpy as np
from matplotlib.figure import Figure

from echolevel.evaluation.metrics import THRESHOLDS, frame_score
from echolevel.report.colours import line_style
from echolevel.report.evidence import Evidence
from echolevel.report.panels import by_group, legend_below, panels, spread_near_100
from echolevel.report.table import MEASURES


def draw(evidence: Evidence) -> Figure:
    groups = by_group(evidence)
    figure, grid = panels(len(groups), 3, 1.3 + 2.1 * len(groups), sharey="row", sharex=True)
    for row, (heading, models) in zip(grid, groups.items(), strict=True):
        for axes, metric in zip(row, ("iou", "precision", "recall"), strict=True):
            for model in models:
                counts = np.array(evidence.counts(evidence.dataset, model, "thresholds"))
                score = 100 * frame_score(counts, metric).mean((0, 1))
                axes.plot(THRESHOLDS, score, label=model, **line_style(model))
            axes.set_title(f"{MEASURES[metric]}, pooled over steps")
        spread_near_100(row)
        row[0].set_ylabel(f"{heading} (%)")
    for axes in grid[-1]:
        axes.set_xlabel("Probability that counts as foreground")
    legend_below(figure)
    return figure
