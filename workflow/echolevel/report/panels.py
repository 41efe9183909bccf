"""The two kinds of panel that the figures are made of: curves by model, and grids of pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from echolevel.evaluation.metrics import Array
from echolevel.report.colours import line_style
from echolevel.report.columns import GROUPS
from echolevel.report.evidence import Evidence

WIDTH = 8.0  # inches


def panels(rows: int, columns: int, height: float, **shared: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(WIDTH, height))
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def by_group(evidence: Evidence) -> dict[str, list[str]]:
    """The trained models, under the headings that the tables give them."""
    groups = {
        GROUPS[g]: [m for m, own in evidence.models.items() if own == g]
        for g in ("thesis", "further")
    }
    return {heading: models for heading, models in groups.items() if models}


def legend_below(figure: Figure) -> None:
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=6)


def spread_near_100(row: Sequence[Axes]) -> None:
    """Put a row's shared axis of percent on a log scale of the error, if scores crowd its top."""
    values = np.concatenate([line.get_ydata() for axes in row for line in axes.lines])
    if np.median(values) > 97:
        row[0].set_yscale(
            "function", functions=(lambda y: -np.log(100.01 - y), lambda x: 100.01 - np.exp(-x))
        )
        row[0].set_yticks([0, 50, 80, 90, 95, 98, 99, 99.5, 99.8, 99.9, 99.97])
        row[0].yaxis.set_major_formatter("{x:g}")
        row[0].set_ylim(
            max(0, 100 - 1.3 * (100.01 - values.min())), 100 - 0.7 * (100 - values.max())
        )


def training_curves(
    axes: Axes, evidence: Evidence, models: list[str], key: str, scale: float = 1
) -> None:
    """A line for each seed. As coded, each point is the mean of all epochs so far."""
    for model in models:
        for history in evidence.histories(evidence.dataset, model):
            x, y = history["passes"], scale * history[key]
            if evidence.is_coded:
                x, y = history["epoch"], y.cumsum() / history["epoch"]
            axes.plot(x, y, marker="o" if len(x) < 30 else None, label=model, **line_style(model))
    axes.set_xlabel("Epoch" if evidence.is_coded else "Passes over the data")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=evidence.is_coded, min_n_ticks=1))


def picture_grid(rows: Sequence[Sequence[Array]], headings: Sequence[str]) -> Figure:
    """Grey pictures of 0 to 255, as one sheet: far quicker to draw than an axes for each."""
    size = len(rows[0][0])
    gap = max(2, size // 16)
    framed = [[np.pad(picture, gap, constant_values=190) for picture in row] for row in rows]
    sheet = np.block(framed)
    figure, axes = panels(1, 1, 1.05 + min(7, (WIDTH - 0.1) * sheet.shape[0] / sheet.shape[1]))
    axes = axes[0, 0]
    axes.imshow(sheet, vmin=0, vmax=255)
    axes.set_xticks((np.arange(len(headings)) + 0.5) * (size + 2 * gap) - 0.5, headings)
    small = 9 if len(headings) < 10 else 7
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelleft=False, labelsize=small)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    return figure
