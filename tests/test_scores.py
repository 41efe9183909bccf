"""Scores against people's masks."""

import numpy as np

from echolevel.report.agreement import either_way

PIXELS = np.arange(16).reshape(1, 4, 4)
HUMAN, NOTHING = PIXELS < 4, PIXELS < 0


def test_human_masks_ignore_polarity():
    assert either_way(~HUMAN, HUMAN, NOTHING) == 1
    assert either_way(PIXELS >= 8, HUMAN, NOTHING) == 0.5


def test_void_pixels_count_for_neither_side():
    rim = (PIXELS >= 4) & (PIXELS < 8)
    assert either_way(PIXELS < 8, HUMAN, rim) == either_way(HUMAN, HUMAN, rim) == 1
