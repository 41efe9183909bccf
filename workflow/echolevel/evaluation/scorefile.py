"""The score file: a predictor's counts for every test frame.

==============  ====================  ========================================================
``next_step``   (images, steps, 4)    TP, FP, FN, TN of each prediction from the solver's masks
``rollout``     (images, steps, 4)    the same for the model fed its own masks
``ahead``       (images, starts, 4)   the same for M_t+10, fed its own masks after M_t
``change``      (images, starts, 3)   TP, FP and FN of that, where M_t+10 differs from M_t
``boundary``    (images, steps, 4)    boundary pixels: matched predicted and true, then all
``changed``     (images, steps)       pixels that the solver flips: the errors of ``copy``
``like_start``  (images, steps)       pixels of the next-step prediction that equal M_0
``left_start``  (images, steps)       pixels of the true mask that differ from M_0
``kept_start``  (images, steps)       those of them that are still predicted as in M_0
``swapped``     (images, steps, 4)    as ``next_step``, with another sequence's image
``thresholds``  (images, 19, 4)       next-step counts summed over steps, at 0.05 to 0.95
``last``        (images, H, W/8)      the roll-out's last mask, bit-packed
``example_*``                         the first images, and their true and predicted sequences
==============  ====================  ========================================================

The starts are t = 0, 10, 20 and so on. Under ten steps, there is no ``ahead`` or ``change``.
With ``training.target_frame`` there is one step, without those two, ``rollout`` or ``boundary``,
and ``train`` holds the counts of the training images. Release 0.3.0 stored no ``ahead``,
``change``, ``boundary``, ``left_start``, ``kept_start`` or ``swapped``.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from echolevel.evaluation.metrics import Array
from echolevel.files import atomic, check_format

FORMAT = 1


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    with atomic(path) as draft:
        np.savez_compressed(draft, allow_pickle=False, format=FORMAT, **arrays)


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as stored:
        check_format(stored["format"], FORMAT, path)
        return {name: stored[name] for name in stored if name != "format"}
