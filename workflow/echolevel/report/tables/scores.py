"""Tables 3, 5, 7 and 9."""

from echolevel.report.columns import INTERVALS, MEASURES, Column, Table, measures, setting
from echolevel.report.evidence import Evidence
from echolevel.report.printed import printed_iou
from echolevel.report.statistics import Estimate, difference_within


def build(evidence: Evidence) -> Table:
    dataset, printed = evidence.dataset, printed_iou(evidence.dataset)

    def archive(_: str) -> str | None:
        origins = {origin["origin"] for origin in evidence.json("origin", dataset)}
        return "; ".join(sorted(origins)) or None

    def test_images(_: str) -> int:
        return evidence.json("listing", dataset)[0]["images"]["test"]

    def image_effect(row: str) -> Estimate:
        own, swapped = (evidence.measure(dataset, row, name) for name in ("iou", "swapped_iou"))
        return difference_within(own, swapped).estimate()

    inputs = setting(
        evidence, "inputs", "Inputs", lambda s: "informed" if s.informed else "data-driven"
    )
    columns = [
        *measures(evidence, *MEASURES),
        Column("image_effect", "IoU owed to the image", image_effect, "estimate"),
        Column("thesis_printed_iou", None, printed.get, "percent"),
        inputs._replace(leads=True),
        setting(evidence, "status", "Training"),
        Column("group", None, evidence.models.get),
        Column("seeds", None, lambda row: len(evidence.names("settings", dataset, row)) or None),
        Column("test_images", None, test_images),
        Column("archive", None, archive),
    ]
    notes = [
        f"{INTERVALS} {test_images('')} test images.",
        "IoU, precision, recall and F1 score the next mask, given the solver's masks so far. "
        "Skill is the share of the errors of copy that a model avoids. Roll-out IoU compares the "
        "last mask, with the model fed its own masks from the start. The IoU owed to the image "
        "is what a model loses when each test sequence is shown with another's image.",
        "Ten steps ahead, a model gets the solver's masks up to a step and then its own. Change "
        "IoU scores only the pixels that the solver flips in those steps, so it flatters a "
        "predictor that jumps to the end. Boundary F1 is of the next mask, within one pixel.",
        "checkerboard predicts M_0 for ever. thumbnail does so until a step chosen on validation, "
        "and then predicts the last mask shrunk to 4x4 pixels.",
        "A data-driven model gets only the image and masks. An informed one also gets terms "
        "computed from its own mask, such as the two regions' means.",
    ]
    if "rls" in evidence.models:
        notes.append("rls is our reading of the Recurrent Level Set, not its authors' network.")
    if printed:
        notes.append("The thesis's printed IoU is for another task; see the table reproduction.")
    for origin in evidence.json("origin", dataset):
        if origin["origin"] == "not official":
            notes.append(f"{origin['name']} is a local copy that is not the official archive.")
        elif origin["origin"] != "official":
            notes.append(f"{origin['name']} cannot be verified ({origin['origin']}).")
    return Table("model", dict(evidence.models), columns, notes)
