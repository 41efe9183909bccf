"""Figures 17, 20, 23 and 26."""

from matplotlib.figure import Figure

from echolevel.report.evidence import Evidence
from echolevel.report.examples import last_masks
from echolevel.report.panels import picture_grid


def draw(evidence: Evidence) -> Figure:
    return picture_grid(*last_masks(evidence, "next_step"))
