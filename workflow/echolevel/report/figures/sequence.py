"""Figure 11."""

from matplotlib.figure import Figure

from echolevel.report.evidence import Evidence
from echolevel.report.examples import example_images, solver_masks
from echolevel.report.panels import picture_grid


def draw(evidence: Evidence) -> Figure:
    images, masks = example_images(evidence), solver_masks(evidence)
    steps = sorted(
        {round(share * (masks.shape[1] - 1)) for share in (0, 0.3, 0.4, 0.5, 0.6, 0.75, 1)}
    )
    rows = [[image, *own[steps]] for image, own in zip(images[:3], masks, strict=False)]
    return picture_grid(rows, ["image", *(f"step {step}" for step in steps)])
