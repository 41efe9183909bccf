"""The two small files that tables and figures read in place of a score file's counts.

They hold no pixel of any image, so they can be published.

The summary:

====================================  ========  ==============================================
``iou`` ``precision`` ``recall``      (images)  next-step scores, each a mean over the frames
``f1``
``rollout_iou``                       (images)  IoU of the roll-out's last mask
``like_start``                        (images)  share of predicted pixels that are as in M_0
``wrong_pixels`` ``changed_pixels``   (images)  the errors of the model, and those of ``copy``
``curve_rollout``                     (steps)   mean IoU at each step of the roll-out
``curve_iou`` ``curve_precision``     (19)      mean next-step scores at each threshold
``curve_recall``
====================================  ========  ==============================================

The masks, bit-packed along each row:

=============  ====================  ===========================================================
``last``       (images, H, W/8)      the roll-out's last mask
``next_step``  (examples, H, W/8)    the last mask predicted from the solver's masks
``evolution``  (steps, H, W/8)       the first image's whole roll-out
=============  ====================  ===========================================================
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from echolevel.evaluation.metrics import METRICS, Array, frame_score, wrong_pixels
from echolevel.evaluation.scorefile import read_arrays, write_arrays

CURVE = "curve_"  # starts the name of every array that is not per image


def summarise(counts: Mapping[str, Array]) -> dict[str, Array]:
    next_step = counts["next_step"]
    rollout = frame_score(counts["rollout"], "iou")
    return {
        **{metric: frame_score(next_step, metric).mean(1) for metric in METRICS},
        "rollout_iou": rollout[:, -1],
        "like_start": counts["like_start"].mean(1) / next_step[0, 0].sum(),
        "wrong_pixels": wrong_pixels(next_step).sum(1),
        "changed_pixels": counts["changed"].sum(1, dtype=np.int64),
        CURVE + "rollout": rollout.mean(0),
        **{
            CURVE + metric: frame_score(counts["thresholds"], metric).mean(0)
            for metric in ("iou", "precision", "recall")
        },
    }


def write_scores(counts: Mapping[str, Array], scores: Path, summary: Path, masks: Path) -> None:
    """Write one predictor's counts in full, and the two small files."""
    write_arrays(scores, counts)
    write_arrays(summary, summarise(counts))
    shown = {
        "last": counts["last"],
        "next_step": counts["example_next_step"][:, -1],
        "evolution": counts["example_rollout"][0],
    }
    write_arrays(masks, shown)


def read_summary(path: Path) -> dict[str, Array]:
    """From a summary, or from a score file, which is all that release 0.3.0 stored."""
    arrays = read_arrays(path)
    return summarise(arrays) if "thresholds" in arrays else arrays
