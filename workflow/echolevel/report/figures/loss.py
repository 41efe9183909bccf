"""Figures 15, 18, 21 and 24."""

from matplotlib.figure import Figure

from echolevel.report.evidence import Evidence
from echolevel.report.panels import by_group, epoch_curves, legend_below, panels


def draw(evidence: Evidence) -> Figure:
    groups = by_group(evidence)
    figure, grid = panels(1, len(groups), 3.9)
    for axes, (heading, models) in zip(grid[0], groups.items(), strict=True):
        epoch_curves(axes, evidence, models, "loss")
        axes.set(title=heading, xlabel="Epoch", ylabel="Binary cross-entropy")
        low, high = axes.dataLim.intervaly
        if high > 10 * low > 0:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
    legend_below(figure)
    return figure
