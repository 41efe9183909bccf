"""Figures 15, 18, 21 and 24."""

from matplotlib.figure import Figure

from echolevel.report.evidence import Evidence
from echolevel.report.panels import by_group, legend_below, panels, training_curves

SPLITS = ("training", "validation")


def draw(evidence: Evidence) -> Figure:
    groups = by_group(evidence)
    figure, grid = panels(len(groups), 2, 1.4 + 2.4 * len(groups), sharey="row")
    loss = "16.1 x mean absolute error" if evidence.is_coded else "Binary cross-entropy"
    for row, (heading, models) in zip(grid, groups.items(), strict=True):
        for axes, key, split in zip(row, ("train_loss", "loss"), SPLITS, strict=True):
            training_curves(axes, evidence, models, key)
            axes.set_title(f"{heading}: {split}")
        row[0].set_ylabel(loss)
        low, high = row[1].dataLim.intervaly
        if high > 10 * low > 0:
            row[0].set_yscale("log")
            row[0].set_ylabel(f"{loss}, on a log scale")
            row[0].yaxis.set_major_formatter("{x:g}")
    legend_below(figure)
    return figure
