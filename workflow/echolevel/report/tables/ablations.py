"""One model with one thing changed at a time."""

from typing import Any

from echolevel.report.columns import INTERVALS, Column, Table, measures, setting
from echolevel.report.evidence import Evidence
from echolevel.report.statistics import Estimate, difference


def build(evidence: Evidence) -> Table:
    plan = evidence.settings.ablations
    assert plan is not None  # the table is made only if there are ablations
    variants = evidence.ablations()

    def changes(row: str) -> str | None:
        variant: dict[str, Any] = dict(variants.get(row, {}))
        flat = variant.pop("options", {}) | variant.pop("training", {}) | variant
        return ", ".join(f"{key} {value}" for key, value in flat.items()) or None

    def change(name: str, heading: str) -> Column:
        def value(row: str) -> Estimate | None:
            if row not in variants:
                return None
            changed, base = (evidence.measure(evidence.dataset, m, name) for m in (row, plan.model))
            return difference(changed, base).estimate()

        return Column(f"{name}_change", heading, value, "estimate")

    columns = [
        Column("changes", "What differs", changes),
        *measures(evidence, "iou"),
        change("iou", "Change in IoU"),
        *measures(evidence, "skill", "rollout_iou"),
        change("rollout_iou", "Change in roll-out IoU"),
        setting(evidence, "train_images", "Training images"),
        setting(evidence, "passes", "Passes"),
        setting(evidence, "status", "Training"),
    ]
    notes = [f"{INTERVALS} The change is paired. A run has collapsed if its loss stays at ln 2."]
    return Table("model", dict.fromkeys([plan.model, *variants]), columns, notes)
