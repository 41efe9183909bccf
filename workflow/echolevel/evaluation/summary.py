"""The two small files that tables and figures read in place of a score file's counts.

They hold no pixel of any image, so they can be published.

The summary, whose scores are stored in single precision:

====================================  ========  ==============================================
``iou`` ``precision`` ``recall``      (images)  next-step scores, each a mean over the frames
``f1``
``macro_precision`` ``macro_recall``  (images)  the same, averaged over both classes
``macro_f1``
``swapped_iou``                       (images)  next-step IoU with another sequence's image
``rollout_iou``                       (images)  IoU of the roll-out's last mask
``ahead_iou``                         (images)  IoU ten steps ahead, a mean over the starts
``change_intersection``               (images)  its pixels, summed over the starts, but only
``change_union``                                where the solver's mask changes in those steps
``boundary_f1``                       (images)  of the next step, a mean over the frames
``like_start``                        (images)  share of predicted pixels that are as in M_0
``start_kept``                        (images)  that share, where the truth has left M_0
``start_bias``                        (images)  ``start_kept``, less the error rate elsewhere
``wrong_pixels`` ``changed_pixels``   (images)  the errors of the model, and those of ``copy``
``curve_rollout``                     (steps)   mean IoU at each step of the roll-out
``curve_iou`` ``curve_precision``     (19)      mean next-step scores at each threshold
``curve_recall``
====================================  ========  ==============================================

The masks, bit-packed along each row:

=============  ====================  ===========================================================
``last``       (examples, H, W/8)    the roll-out's last mask
``next_step``  (examples, H, W/8)    the last mask predicted from the solver's masks
``evolution``  (steps, H, W/8)       the first image's whole roll-out
=============  ====================  ===========================================================

With ``training.target_frame``, only that frame is scored and there is no roll-out. The summary then
has the first seven scores for each training image too, as ``train_iou`` and so on. An array is
absent if the score file lacks its counts.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from echolevel.evaluation.metrics import (
    MACRO_METRICS,
    METRICS,
    Array,
    boundary_f1,
    frame_score,
    wrong_pixels,
)
from echolevel.evaluation.scorefile import read_arrays, write_arrays

CURVE = "curve_"  # starts the name of every array that is not per image


def _image_scores(counts: Array, prefix: str = "") -> dict[str, Array]:
    return {prefix + name: frame_score(counts, name).mean(1) for name in METRICS + MACRO_METRICS}


def _start_scores(left: Array, kept: Array, wrong: Array, pixels: int) -> dict[str, Array]:
    """How far errors lean toward M_0, from (images, steps) counts.

    Any error on a pixel that has left M_0 counts as keeping it, so white noise keeps a half. The
    bias subtracts each frame's error rate on the other pixels: white noise has 0, and M_0 has 1.
    """
    by_chance = left * ((wrong - kept) / np.maximum(pixels - left, 1))
    total = np.maximum(left.sum(1), 1)
    return {"start_kept": kept.sum(1) / total, "start_bias": (kept - by_chance).sum(1) / total}


def summarise(counts: Mapping[str, Array]) -> dict[str, Array]:
    next_step = counts["next_step"]
    wrong, pixels = wrong_pixels(next_step), next_step[0, 0].sum()
    summary = _image_scores(next_step) | {
        "like_start": counts["like_start"].mean(1) / pixels,
        "wrong_pixels": wrong.sum(1),
        "changed_pixels": counts["changed"].sum(1, dtype=np.int64),
    }
    for metric in ("iou", "precision", "recall"):
        summary[CURVE + metric] = frame_score(counts["thresholds"], metric).mean(0)
    if "rollout" in counts:
        rollout = frame_score(counts["rollout"], "iou")
        summary |= {"rollout_iou": rollout[:, -1], CURVE + "rollout": rollout.mean(0)}
    if "ahead" in counts:
        summary |= {
            "ahead_iou": frame_score(counts["ahead"], "iou").mean(1),
            "change_intersection": counts["change"][..., 0].sum(1, dtype=np.int64),
            "change_union": counts["change"].sum((1, 2), dtype=np.int64),
        }
    if "boundary" in counts:
        summary["boundary_f1"] = boundary_f1(counts["boundary"]).mean(1)
    if "swapped" in counts:
        summary["swapped_iou"] = frame_score(counts["swapped"], "iou").mean(1)
    if "left_start" in counts:
        summary |= _start_scores(counts["left_start"], counts["kept_start"], wrong, pixels)
    if "train" in counts:
        summary |= _image_scores(counts["train"], "train_")
    return summary


def _with_floats_as(kind: type, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name: x.astype(kind) if x.dtype.kind == "f" else x for name, x in arrays.items()}


def write_scores(counts: Mapping[str, Array], scores: Path, summary: Path, masks: Path) -> None:
    """Write one predictor's counts in full, and the two small files."""
    write_arrays(scores, counts)
    write_arrays(summary, _with_floats_as(np.float32, summarise(counts)))
    shown = {"next_step": counts["example_next_step"][:, -1]}
    if "rollout" in counts:
        last = counts["last"][: len(shown["next_step"])]
        shown |= {"last": last, "evolution": counts["example_rollout"][0]}
    write_arrays(masks, shown)


def read_summary(path: Path) -> dict[str, Array]:
    """From a summary, or from a score file, which is all that release 0.3.0 stored."""
    arrays = read_arrays(path)
    return summarise(arrays) if "thresholds" in arrays else _with_floats_as(np.float64, arrays)
