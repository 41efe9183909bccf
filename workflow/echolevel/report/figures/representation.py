"""Figure 12."""

from matplotlib.figure import Figure

from echolevel.report.evidence import Evidence
from echolevel.report.examples import example_images, solver_masks
from echolevel.report.panels import picture_grid


def draw(evidence: Evidence) -> Figure:
    image, masks = example_images(evidence)[0], solver_masks(evidence)[0]
    steps = sorted({round(share * (len(masks) - 2)) for share in (0, 0.35, 0.42, 0.5, 0.6, 1)})
    rows = [[image] * len(steps), [masks[t] for t in steps], [masks[t + 1] for t in steps]]
    figure = picture_grid(rows, [f"t = {step}" for step in steps])
    axes = figure.axes[0]
    bottom, top = axes.get_ylim()
    labels = ["Channel 1:\nthe image", "Channel 2:\nmask t", "Target:\nmask t + 1"]
    axes.set_yticks([top + (bottom - top) * (row + 0.5) / 3 for row in range(3)], labels)
    axes.tick_params(labelleft=True)
    return figure
