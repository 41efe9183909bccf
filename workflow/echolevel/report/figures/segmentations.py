"""What each model makes of a new image on its own."""

from matplotlib.figure import Figure

from echolevel.report.evidence import Evidence
from echolevel.report.examples import last_masks
from echolevel.report.panels import picture_grid


def draw(evidence: Evidence) -> Figure:
    rows, headings = last_masks(evidence, "last")
    return picture_grid(rows, [h.replace("_", "_\n", len(h) > 11) for h in headings])
