"""The train stage: one dataset, one model, one seed. It never reads the test split."""

import csv
import io

import torch

from echolevel.config.grid import at_point
from echolevel.config.training import SavedSettings, SearchResult, TrainSettings
from echolevel.data.store import Store
from echolevel.evaluation.ahead import best_decoding
from echolevel.evaluation.inference import typical_rollout_iou
from echolevel.files import read_json, write_json, write_text
from echolevel.memory import peak_memory_mb
from echolevel.models.saved import FORMAT, save_model
from echolevel.task import Task
from echolevel.training.job import TrainingJob


def _search_result(task: Task) -> SearchResult:
    trials = [trial for path in task.inputs_under("trials").values() for trial in read_json(path)]
    if not trials:
        return SearchResult(points=0, winner={})
    best = max(trials, key=lambda trial: (trial["status"] != "diverged", trial["iou"]))
    return SearchResult(points=len(trials), winner=best["point"])


def run(task: Task, settings: TrainSettings) -> None:
    search = _search_result(task)
    settings = at_point(settings, search.winner)
    job = TrainingJob(task, variants=None if settings.training.augmented else 1)
    trainer, outcome = job.fit(settings, "run")
    model = trainer.model
    names = settings.decodings if settings.training.target_frame is None else []
    decodings = {name: typical_rollout_iou(model, trainer.validation, name) for name in names}
    saved = SavedSettings(
        format=FORMAT,
        model=settings.model,
        training=settings.training,
        seed=settings.seed,
        **dict(outcome),
        search=search,
        decodings=decodings,
        decoding=max(decodings, key=decodings.__getitem__, default="threshold"),
        ahead_decoding=best_decoding(model, trainer.validation, names),
        informed=model.informed,
        parameters=sum(p.numel() for p in model.parameters() if p.requires_grad),
        size=job.train.size,
        mean=job.train.mean,
        std=job.train.std,
        solver=Store(task.inputs["sequences"]).attributes["solver"],
    )
    save_model(task.outputs["weights"].parent, model, saved)
    text = io.StringIO()
    writer = csv.DictWriter(text, trainer.history[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(trainer.history)
    write_text(task.outputs["history"], text.getvalue())
    on_gpu = job.device.type == "cuda"
    write_json(
        task.outputs["timing"],
        {
            "seconds": trainer.position.seconds,
            "cpu_seconds": trainer.position.cpu_seconds,
            "peak_memory_mb": torch.cuda.max_memory_allocated() >> 20
            if on_gpu
            else peak_memory_mb(),
            "device": task.device,
            "threads": task.threads,
        },
    )
