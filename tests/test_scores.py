"""Scores against people's masks."""

import numpy as np

from echolevel.report.tables.human import either_way


def test_human_masks_ignore_polarity():
    human = np.arange(16).reshape(1, 4, 4) < 4
    assert either_way(~human, human) == 1
    assert either_way(np.arange(16).reshape(1, 4, 4) >= 8, human) == 0.5
