"""The baselines stage: the predictors that need no training, on the test split."""

import torch

from echolevel.data.batches import Stream
from echolevel.device import prepare_device
from echolevel.evaluation.counts import count
from echolevel.evaluation.scorefile import write_scores
from echolevel.models.baselines import BASELINES
from echolevel.task import Task


def run(task: Task) -> None:
    data = Stream(task.inputs, "test", prepare_device("cpu", task.threads))
    for name, path in task.outputs.items():
        torch.manual_seed(task.settings["seed"])
        arrays, _ = count(BASELINES[name](), data, data.count, "threshold")
        write_scores(path, arrays)
