"""Next-step scores at other decision thresholds, from the stored counts."""

from matplotlib.figure import Figure

from echolevel.evaluation.metrics import THRESHOLDS
from echolevel.report.colours import line_style
from echolevel.report.columns import MEASURES
from echolevel.report.evidence import Evidence
from echolevel.report.panels import by_group, label_percent, legend_below, panels


def draw(evidence: Evidence) -> Figure:
    groups = by_group(evidence)
    figure, grid = panels(len(groups), 3, 1.3 + 2.1 * len(groups), sharey="row", sharex=True)
    for row, (heading, models) in zip(grid, groups.items(), strict=True):
        for axes, metric in zip(row, ("iou", "precision", "recall"), strict=True):
            for model in [*models, "copy"]:
                score = 100 * evidence.curve(model, metric)
                axes.plot(THRESHOLDS, score, label=model, **line_style(model))
            axes.set_title(f"{MEASURES[metric]}, pooled over steps")
        label_percent(row, heading)
    for axes in grid[-1]:
        axes.set_xlabel("Decision threshold")
    legend_below(figure)
    return figure
