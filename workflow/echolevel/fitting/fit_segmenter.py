"""The stage that fits one segmenter on training images, and scores its folder on the test split."""

import time

import numpy as np

from echolevel.config.fitting import CHOICE, KINDS, FitSettings
from echolevel.data.labelled import of_job, read_each
from echolevel.device import prepare_device
from echolevel.files import read_json, write_json, write_text
from echolevel.fitting.budget import Budget
from echolevel.fitting.choice import LAST, choose_and_fit, fit_kind, teaches, within_memory
from echolevel.fitting.saved import FORMAT
from echolevel.fitting.score_file import write_scores
from echolevel.fitting.segmenter import THREADS, FittedSegmenter
from echolevel.fitting.view import choose_view
from echolevel.task import Task

HAVE_DEFAULTS = ("otsu", "solver")  # these need no labelled image


def run(task: Task, settings: FitSettings) -> None:
    prepare_device("cpu", THREADS)
    ids, readers = read_json(task.inputs["listing"])["ids"], of_job(task, settings)
    kind, seed, budget = settings.model, settings.seed, Budget(settings.seconds)
    # Each seed has its own order, and within it a smaller set is part of every larger one.
    names = np.random.default_rng(seed).permutation([n for n in ids["train"] if n in readers])
    wanted = len(names) if settings.labelled == "all" else settings.labelled
    examples = within_memory(read_each(readers, names[:wanted].tolist()))
    started, folder, segmenter = time.perf_counter(), task.outputs["settings"].parent, None
    if wanted > len(names) or not (teaches(examples) or kind in HAVE_DEFAULTS):
        write_json(task.outputs["settings"], {"format": FORMAT, "fitted": None})
        write_text(task.outputs["weights"], "")
    else:
        if kind == CHOICE:
            choose_and_fit(examples, list(KINDS), budget, seed, settings.group_by).save(folder)
        else:
            fit_kind(kind, examples, choose_view(examples), budget.part(LAST), seed).save(folder)
        segmenter = FittedSegmenter(folder)
    write_json(task.outputs["timing"], {"seconds": time.perf_counter() - started})
    write_scores(task, segmenter, read_each(readers, ids["test"]), len(examples))
