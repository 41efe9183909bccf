"""The train stage: one dataset, one model, one seed. It never reads the test split."""

import csv
import io

import torch

from echolevel.config.grid import at_point
from echolevel.data.store import Store
from echolevel.evaluation.evaluator import typical_rollout_iou
from echolevel.files import read_json, write_json, write_text
from echolevel.memory import peak_memory_mb
from echolevel.models.saved import save_model
from echolevel.task import Task
from echolevel.training.workbench import Workbench


def run(task: Task) -> None:
    trials = [trial for path in task.inputs_under("trials").values() for trial in read_json(path)]
    winner = (
        max(trials, key=lambda t: (t["status"] != "diverged", t["iou"]))["point"] if trials else {}
    )
    settings = at_point(task.settings, winner)
    bench = Workbench(task, variants=None if settings["training"]["augmented"] else 1)
    training, summary = bench.fit(settings, "run")
    model = training.model
    decodings = {
        name: typical_rollout_iou(model, training.validation, name)
        for name in settings["decodings"]
    }
    save_model(
        task.outputs["weights"].parent,
        model,
        {
            **settings,
            **summary,
            "search": {"points": len(trials), "winner": winner},
            "decodings": decodings,
            "decoding": max(decodings, key=decodings.__getitem__),
            "informed": model.informed,
            "parameters": sum(p.numel() for p in model.parameters() if p.requires_grad),
            "size": bench.train.size,
            "mean": bench.train.mean,
            "std": bench.train.std,
            "solver": Store(task.inputs["sequences"]).attributes["solver"],
        },
    )
    text = io.StringIO()
    writer = csv.DictWriter(text, training.history[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(training.history)
    write_text(task.outputs["history"], text.getvalue())
    on_gpu = bench.device.type == "cuda"
    write_json(
        task.outputs["timing"],
        {
            "seconds": training.position["seconds"],
            "peak_memory_mb": torch.cuda.max_memory_allocated() >> 20
            if on_gpu
            else peak_memory_mb(),
            "device": task.device,
            "threads": task.threads,
        },
    )
