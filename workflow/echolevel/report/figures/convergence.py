"""The echo state test as curves."""

import numpy as np
from matplotlib.figure import Figure

from echolevel.report.catalogue import dataset_title
from echolevel.report.colours import line_style
from echolevel.report.evidence import Evidence
from echolevel.report.panels import legend_below, panels

FLOOR = 1e-8


def draw(evidence: Evidence) -> Figure:
    datasets = evidence.datasets
    figure, grid = panels(1, len(datasets), 3.6, sharey=True)
    for axes, dataset in zip(grid[0], datasets, strict=True):
        for model in evidence.models:
            for probe in filter(None, evidence.json("echo", dataset, model)):
                # A curve ends where rounding is all that is left, or the states are equal.
                distance = np.ma.masked_less(probe["distance"], FLOOR).filled(np.nan)
                axes.loglog(
                    np.arange(1, len(distance)), distance[1:], label=model, **line_style(model)
                )
        axes.axhline(1e-3, color="0.5", linestyle=":", label="forgotten")
        axes.set(title=dataset_title(dataset), xlabel="Step", ylim=(FLOOR / 2, 3))
        axes.minorticks_off()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
    grid[0, 0].set_ylabel("Distance, relative to the start")
    legend_below(figure)
    return figure
