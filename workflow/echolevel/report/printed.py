"""The IoU that the thesis prints in Tables 3, 5, 7 and 9. Only ever shown beside ours."""

from pathlib import Path

import pandas as pd


def printed_iou(dataset: str) -> dict[str, float]:
    """By model, as fractions. Empty for a dataset that the thesis does not have."""
    rows = pd.read_csv(Path(__file__).with_name("printed_iou.csv"))
    return (rows[rows.dataset == dataset].set_index("model").percent / 100).to_dict()
