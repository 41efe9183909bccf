"""The two kinds of panel that the figures are made of: curves by model, and grids of pictures."""

import math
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
MOST_COLUMNS = 9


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


def _keep_visible(axes: Axes) -> None:
    """Widen each curve that later ones would hide, so that it shows on both sides of them."""
    curves = [line for line in axes.lines if line.get_transform() == axes.transData]
    heights = [axes.yaxis.get_transform().transform(np.array(c.get_ydata())) for c in curves]
    near = 0.006 * np.ptp(axes.yaxis.get_transform().transform(np.array(axes.get_ylim())))
    for index, (curve, height) in enumerate(zip(curves, heights, strict=True)):
        above = {
            other.get_label()
            for other, theirs in zip(curves[index:], heights[index:], strict=True)
            if theirs.shape == height.shape and np.mean(np.abs(theirs - height) < near) > 0.9
        }
        curve.set_linewidth(curve.get_linewidth() + 1.6 * max(0, len(above) - 1))


def message(text: str) -> Figure:
    """Stands for a figure that has nothing to show, and says why."""
    figure, grid = panels(1, 1, 1)
    grid[0, 0].text(0.5, 0.5, text, horizontalalignment="center")
    grid[0, 0].set_axis_off()
    return figure


def legend_below(figure: Figure) -> None:
    for axes in figure.axes:
        _keep_visible(axes)
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    columns = math.ceil(len(entries) / max(1, math.ceil(len(entries) / 6)))  # in even rows
    legend = figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
    for line in legend.get_lines():
        line.set_linewidth(1.4)


def label_percent(row: Sequence[Axes], heading: str) -> None:
    """Label a row's shared axis. It gets a log scale of the error, if scores crowd its top."""
    row[0].set_ylabel(f"{heading} (%)")
    values = np.concatenate([line.get_ydata() for axes in row for line in axes.lines])
    if np.median(values) > 97:
        row[0].set_ylabel(f"{heading} (%),\non a log scale of the error")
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


def _framed(picture: Array, gap: int) -> Array:
    return np.pad(picture, [(gap, gap), (gap, gap), (0, 0)][: picture.ndim], constant_values=190)


def picture_grid(rows: Sequence[Sequence[Array]], headings: Sequence[str]) -> Figure:
    """Grey or colour pictures of 0 to 255. Many columns go on in a block beneath the first."""
    size = len(rows[0][0])
    gap = max(2, size // 16)
    blocks = math.ceil(len(headings) / MOST_COLUMNS)
    across, side = math.ceil(len(headings) / blocks), size + 2 * gap
    height = min(7, (WIDTH - 0.1) * len(rows) / across)
    figure, grid = panels(blocks, 1, 0.7 + blocks * (0.35 + height))
    for axes, first in zip(grid[:, 0], range(0, len(headings), across), strict=True):
        part = slice(first, first + across)
        # One sheet is far quicker to draw than an axes for each picture.
        sheet = np.vstack([np.hstack([_framed(x, gap) for x in row[part]]) for row in rows])
        axes.imshow(sheet, vmin=0, vmax=255)
        axes.set_xticks((np.arange(len(headings[part])) + 0.5) * side - 0.5, headings[part])
        axes.set_xlim(-0.5, across * side - 0.5)
        axes.tick_params(length=0, labeltop=True, labelbottom=False, labelleft=False)
        axes.grid(False)
        axes.spines[:].set_visible(False)
    return figure
