"""The IoU that the thesis prints in Tables 3, 5, 7 and 9. Only ever shown beside ours."""

import csv
from pathlib import Path


def printed_iou(dataset: str) -> dict[str, float]:
    """By model, as fractions. Empty for a dataset that the thesis does not have."""
    rows = csv.DictReader(Path(__file__).with_name("printed_iou.csv").read_text().splitlines())
    return {r["model"]: float(r["percent"]) / 100 for r in rows if r["dataset"] == dataset}
