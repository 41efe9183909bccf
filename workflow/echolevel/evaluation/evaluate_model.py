"""The evaluate stage: one trained model on the test split."""

import torch

from echolevel.config.training import ScoreSettings
from echolevel.data.batches import Stream
from echolevel.device import device_name, prepare_device
from echolevel.evaluation.counts import Counts
from echolevel.evaluation.echo import probe
from echolevel.evaluation.summary import write_scores
from echolevel.files import write_json
from echolevel.models.saved import load_model
from echolevel.task import Task


def run(task: Task, settings: ScoreSettings) -> None:
    """All that it needs to know about the model is saved with the weights."""
    device = prepare_device(task.site.device, task.threads)
    task.device = device_name(device)
    model, saved = load_model(task.inputs["weights"].parent, task.site.source)
    torch.manual_seed(saved.seed)
    data = Stream(task.inputs, "test", device)
    every_frame = saved.training.target_frame is None
    decoding = saved.decoding if every_frame else None
    counts = Counts(model.to(device), data.count, decoding, saved.training, saved.ahead_decoding)
    for part in data:
        counts.add(part)
    if not every_frame:
        for part in Stream(task.inputs, "train", device, saved.train_images):
            counts.add_training_images(part)
    write_scores(counts.arrays, *(task.outputs[name] for name in ("scores", "summary", "masks")))
    write_json(task.outputs["echo"], probe(model, data.load(stop=2).batch(slice(None))))
    seconds = counts.rollout_seconds / data.count if every_frame else None
    write_json(task.outputs["timing"], {"seconds_per_image": seconds, "threads": task.threads})
