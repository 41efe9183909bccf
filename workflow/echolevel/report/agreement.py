"""The stage that scores the solver and each roll-out against people's masks, image by image.

Its output holds only scores, so it can be published where the masks cannot.
"""

from collections import defaultdict

import numpy as np

from echolevel.config.fields import Section
from echolevel.evaluation.metrics import Array
from echolevel.evaluation.scorefile import read_arrays, write_arrays
from echolevel.task import Task

EVERY_SPLIT = "solver (all splits)"


def either_way(masks: Array, human: Array, void: Array) -> Array:
    """Each image's IoU, with whichever of its two regions fits better as the foreground."""
    both = np.stack([masks, ~masks])
    shared, joined = ((pixels & ~void).sum((2, 3)) for pixels in (both & human, both | human))
    return np.where(joined > 0, shared / np.maximum(joined, 1), 1).max(0)


def run(task: Task, settings: Section) -> None:
    with np.load(task.inputs["human"]) as stored:
        rows, human, solver, void = (stored[k] for k in ("test_row", "human", "solver", "void"))
    test = rows >= 0
    solved = either_way(solver, human, void)
    seeds = defaultdict(list, {EVERY_SPLIT: [solved], "solver": [solved[test]]})
    for name, path in task.inputs_under("masks").items():
        masks = np.unpackbits(read_arrays(path)["last"][rows[test]], axis=-1, count=human.shape[-1])
        seeds[name.split("/")[1]].append(either_way(masks > 0, human[test], void[test]))
    write_arrays(task.outputs["agreement"], {f"iou {k}": np.array(v) for k, v in seeds.items()})
