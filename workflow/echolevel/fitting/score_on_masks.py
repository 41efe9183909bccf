"""The stage that scores ``segment`` against people's masks, with a trained model or without."""

from echolevel.config.fitting import LabelledSettings
from echolevel.data.labelled import of_job, read_each
from echolevel.device import device_name
from echolevel.files import read_json
from echolevel.fitting.score_file import write_scores
from echolevel.segmentation.segmenter import Segmenter
from echolevel.segmentation.trained_model import TrainedModel
from echolevel.task import Task


def run(task: Task, settings: LabelledSettings) -> None:
    ids, model = read_json(task.inputs["listing"])["ids"], None
    names = ids["test"]
    if "weights" in task.inputs:
        site = task.site
        model = TrainedModel(task.inputs["weights"].parent, site.source, task.threads, site.device)
        task.device = device_name(model.device)
    else:  # the solver has seen no image
        names = names + ids["validation"] + ids["train"]
    write_scores(task, Segmenter(model=model), read_each(of_job(task, settings), names))
