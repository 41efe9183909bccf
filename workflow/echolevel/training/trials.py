"""The trials stage: points of a search or a sweep. They keep their scores, not their weights."""

from typing import Any

from echolevel.config.grid import at_point
from echolevel.config.training import TrialSettings
from echolevel.data.batches import Sequences
from echolevel.evaluation.echo import probe
from echolevel.evaluation.inference import next_step
from echolevel.files import read_json, remove, write_json
from echolevel.progress import Progress
from echolevel.task import Task
from echolevel.training.job import TrainingJob


def run(task: Task, settings: TrialSettings) -> None:
    job = TrainingJob(task)
    points, is_sweep = settings.points, settings.purpose == "sweep"
    # A search chooses, so it never sees the test split. A sweep only describes.
    if is_sweep:
        scored = Sequences.load(task.inputs, "test", job.device)
    else:
        scored = job.validation.head(settings.training.validation_images)
    finished_path = task.scratch / "finished.json"
    finished: dict[str, Any] = (
        read_json(finished_path)
        if finished_path.exists()
        else {"trials": [], "seconds": 0.0, "cpu_seconds": 0.0}
    )
    progress = Progress("points", len(points), len(finished["trials"]))
    for index in range(len(finished["trials"]), len(points)):
        trainer, outcome = job.fit(at_point(settings, points[index]), f"point{index}")
        training = trainer.training
        scores, image_iou = next_step(trainer.model, scored.for_target(training), training.loss)
        trial = {"point": points[index], **dict(outcome), **scores}
        if is_sweep:
            trial["image_iou"] = image_iou.tolist()
            trial["echo"] = probe(trainer.model, job.validation.batch(slice(2)))
        finished["trials"].append(trial)
        finished["seconds"] += trainer.position.seconds
        finished["cpu_seconds"] += trainer.position.cpu_seconds
        write_json(finished_path, finished)
        remove(task.scratch / f"point{index}.safetensors")
        progress.update(index + 1)
    write_json(task.outputs["trials"], finished["trials"])
    write_json(task.outputs["timing"], {key: finished[key] for key in ("seconds", "cpu_seconds")})
