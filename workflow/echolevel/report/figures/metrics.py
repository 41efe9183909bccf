"""Figures 16, 19, 22 and 25."""

from matplotlib.figure import Figure

from echolevel.report.columns import MEASURES
from echolevel.report.evidence import Evidence
from echolevel.report.panels import by_group, label_percent, legend_below, panels, training_curves


def draw(evidence: Evidence) -> Figure:
    groups = by_group(evidence)
    figure, grid = panels(len(groups), 4, 1.3 + 2.1 * len(groups), sharey="row")
    for row, (heading, models) in zip(grid, groups.items(), strict=True):
        for axes, metric in zip(row, ("precision", "recall", "f1", "iou"), strict=True):
            macro = evidence.is_coded and metric != "iou"
            training_curves(axes, evidence, models, "macro_" * macro + metric, 100)
            axes.set_title(MEASURES[metric] + ", both classes" * macro)
        label_percent(row, heading)
    legend_below(figure)
    return figure
