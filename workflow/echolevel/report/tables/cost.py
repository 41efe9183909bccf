"""What each model costs, beside the solver."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from echolevel.report.columns import Column, Table, setting
from echolevel.report.evidence import Evidence


def build(evidence: Evidence) -> Table:
    dataset = evidence.dataset

    def training(key: str, summary: Callable[[list[Any]], Any]) -> Callable[[str], Any]:
        def value(row: str) -> Any:
            values = [timing[key] for timing in evidence.json("train_time", dataset, row)]
            return summary(values) if values else None

        return value

    def search(row: str) -> float | None:
        parts = evidence.json("trials_time", dataset, f"search-{row}")
        return sum(part["seconds"] for part in parts) or None

    def inference(row: str) -> float:
        where = ("solver_time", dataset) if row == "solver" else ("test_time", dataset, row)
        return 1000 * fmean(timing["seconds_per_image"] for timing in evidence.json(*where))

    columns = [
        setting(evidence, "parameters", "Trainable parameters"),
        Column("training_seconds", "Training (s)", training("seconds", fmean)),
        Column("training_cpu_seconds", "CPU time (s)", training("cpu_seconds", fmean)),
        Column("search_seconds", "Search (s)", search),
        Column("peak_memory_mb", "Peak memory (MB)", training("peak_memory_mb", max)),
        Column("inference_ms", "Segmenting one image (ms)", inference),
        Column("device", "Device", training("device", lambda names: ", ".join(sorted({*names})))),
        Column("threads", "Threads", training("threads", max)),
    ]
    notes = [
        "Training is the mean over seeds. All but CPU time is measured on the clock, and so "
        "differs with other load. "
        "Segmenting is a whole roll-out, with images in batches; the solver uses one CPU thread. "
        "Memory is the process's on a CPU, and the tensors' on a GPU."
    ]
    return Table("model", {**evidence.models, "solver": "The solver"}, columns, notes)
