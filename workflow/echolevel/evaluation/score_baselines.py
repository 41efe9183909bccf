"""The baselines stage: the predictors that need no training, on the test split."""

import torch

from echolevel.config.training import ScoreSettings
from echolevel.data.batches import Stream
from echolevel.device import prepare_device
from echolevel.evaluation.counts import Counts
from echolevel.evaluation.summary import write_scores
from echolevel.models.baselines import BASELINES
from echolevel.task import Task


def run(task: Task, settings: ScoreSettings) -> None:
    data = Stream(task.inputs, "test", prepare_device("cpu", task.threads))
    torch.manual_seed(settings.seed)  # for white noise
    baselines = {name: Counts(BASELINES[name](), data.count, "threshold") for name in BASELINES}
    for part in data:
        for counts in baselines.values():
            counts.add(part)
    for name, counts in baselines.items():
        paths = (task.outputs[f"{file}/{name}"] for file in ("scores", "summary", "masks"))
        write_scores(counts.arrays, *paths)
