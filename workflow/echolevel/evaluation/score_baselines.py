"""The baselines stage: the predictors that need no training, on the test split."""

from collections.abc import Iterable

import numpy as np
import torch

from echolevel.config.options import TARGET_BASELINES
from echolevel.config.training import ScoreSettings
from echolevel.data.batches import Sequences, Stream
from echolevel.device import prepare_device
from echolevel.evaluation.counts import Counts
from echolevel.evaluation.inference import next_step_counts
from echolevel.evaluation.metrics import frame_score
from echolevel.evaluation.summary import write_scores
from echolevel.models.baselines import BASELINES, Checkerboard, Thumbnail
from echolevel.progress import log
from echolevel.task import Task


def best_switch(validation: Iterable[Sequences]) -> int:
    """The number of steps for which ``thumbnail`` should predict M_0, for the best mean IoU."""
    gain = 0.0  # of M_0 over the thumbnail, at each step
    for part in validation:
        start, small = (next_step_counts(model, part)[0] for model in (Checkerboard(), Thumbnail()))
        gain += (frame_score(start, "iou") - frame_score(small, "iou")).sum(0)
    return int(np.append(0, gain).cumsum().argmax())


def run(task: Task, settings: ScoreSettings) -> None:
    device, every_frame = prepare_device("cpu", task.threads), settings.target_frame is None
    models = {name: BASELINES[name]() for name in (BASELINES if every_frame else TARGET_BASELINES)}
    if every_frame:
        switch = best_switch(Stream(task.inputs, "validation", device))
        log.info(f"thumbnail predicts M_0 for {switch} steps")
        models["thumbnail"] = Thumbnail(switch)
    torch.manual_seed(settings.seed)  # for white noise
    data, decoding = Stream(task.inputs, "test", device), "threshold" if every_frame else None
    baselines = {name: Counts(m, data.count, decoding, settings) for name, m in models.items()}
    for part in data:
        for counts in baselines.values():
            counts.add(part)
    if not every_frame:
        for part in Stream(task.inputs, "train", device):
            for counts in baselines.values():
                counts.add_training_images(part)
    for name, counts in baselines.items():
        paths = (task.outputs[f"{file}/{name}"] for file in ("scores", "summary", "masks"))
        write_scores(counts.arrays, *paths)
