"""IoU with people's masks against the number of labelled images."""

import numpy as np
from matplotlib.figure import Figure

from echolevel.report.colours import line_style
from echolevel.report.evidence import Evidence
from echolevel.report.human import NONE_SCORED, Agreement
from echolevel.report.panels import legend_below, message, panels


def draw(evidence: Evidence) -> Figure:
    agreement, (figure, grid), ticks = Agreement(evidence), panels(1, 1, 4.6), set()
    axes = grid[0, 0]
    for index, model in enumerate(evidence.models):
        points = {
            agreement.labelled(model, amount) or 0: agreement.estimate(model, "iou", amount)
            for amount in agreement.amounts
        }
        known = sorted((count, point) for count, point in points.items() if count and point)
        ticks |= {count for count, _ in known}
        # A little apart, so that no interval hides another.
        x = [count * 1.03 ** (index - (len(evidence.models) - 1) / 2) for count, _ in known]
        value, low, high = 100 * np.array([point[:3] for _, point in known]).reshape(-1, 3).T
        style = line_style(model)
        axes.plot(x, value, marker="o", label=model, **style)
        axes.vlines(x, low, high, color=style["color"], linewidth=0.8)
    if not ticks:
        return message(NONE_SCORED)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(sorted(ticks), map(str, sorted(ticks)))
    axes.set(xlabel="Labelled images", ylabel="IoU on the test split (%), with its 95% interval")
    legend_below(figure)
    return figure
