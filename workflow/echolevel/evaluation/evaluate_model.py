"""The evaluate stage: one trained model on the test split."""

import torch

from echolevel.data.batches import Stream
from echolevel.device import device_name, prepare_device
from echolevel.evaluation.counts import count
from echolevel.evaluation.echo import probe
from echolevel.evaluation.scorefile import write_scores
from echolevel.files import write_json
from echolevel.models.saved import load_model
from echolevel.task import Task


def run(task: Task) -> None:
    device = prepare_device(task.site["device"], task.threads)
    task.device = device_name(device)
    model, settings = load_model(task.inputs["weights"].parent, task.site.get("source"))
    torch.manual_seed(settings["seed"])
    data = Stream(task.inputs, "test", device)
    arrays, seconds = count(model.to(device), data, data.count, settings["decoding"])
    write_scores(task.outputs["scores"], arrays)
    write_json(task.outputs["echo"], probe(model, data.load(stop=2).batch(slice(None))))
    write_json(task.outputs["timing"], {"seconds_per_image": seconds, "threads": task.threads})
