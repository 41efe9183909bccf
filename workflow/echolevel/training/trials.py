"""The trials stage: points of a search or a sweep. They keep their scores, not their weights."""

from typing import Any

from echolevel.config.grid import at_point
from echolevel.data.batches import Sequences
from echolevel.evaluation.echo import probe
from echolevel.evaluation.evaluator import next_step
from echolevel.files import read_json, remove, write_json
from echolevel.progress import Progress
from echolevel.task import Task
from echolevel.training.workbench import Workbench


def run(task: Task) -> None:
    bench = Workbench(task)
    points, is_sweep = task.settings["points"], task.settings["purpose"] == "sweep"
    # A search chooses, so it never sees the test split. A sweep only describes.
    if is_sweep:
        scored = Sequences.load(task.inputs, "test", bench.device)
    else:
        scored = bench.validation.head(task.settings["training"]["validation_images"])
    ledger = task.scratch / "finished.json"
    finished: dict[str, Any] = (
        read_json(ledger) if ledger.exists() else {"trials": [], "seconds": 0.0}
    )
    progress = Progress("points", len(points), len(finished["trials"]))
    for index in range(len(finished["trials"]), len(points)):
        training, summary = bench.fit(at_point(task.settings, points[index]), f"point{index}")
        scores, image_iou = next_step(training.model, scored)
        trial = {"point": points[index], **summary, **scores}
        if is_sweep:
            trial["image_iou"] = image_iou.tolist()
            trial["echo"] = probe(training.model, bench.validation.batch(slice(2)))
        finished["trials"].append(trial)
        finished["seconds"] += training.position["seconds"]
        write_json(ledger, finished)
        remove(task.scratch / f"point{index}.safetensors")
        progress.update(index + 1)
    write_json(task.outputs["trials"], finished["trials"])
    write_json(task.outputs["timing"], {"seconds": finished["seconds"]})
