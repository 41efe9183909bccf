"""Killed jobs resume, and end as unbroken ones do."""

import os
import random
import signal
import time

import psutil
from projects import WEIGHTS, finish, wait_for

from echolevel.files import atomic, write_text

TRIALS = "results/mini/trials/samples/search-cesn/part0.json"
LONGER = {"checkpoint_seconds": 0.05, "training": {"epochs": 6, "batches_per_epoch": 12}}


def interrupt(project, target, sent, delay, sign="*.safetensors"):
    """Signal the job itself, some time after it has written a new checkpoint."""

    def saved():
        return {
            path.stat().st_mtime_ns
            for path in project.results.glob(f".checkpoints/*/*/{sign}")
            if path.name[0] != "."
        }

    def fresh():
        try:
            return saved() - before
        except FileNotFoundError:
            return None

    before, run = saved(), project.start(target)
    wait_for(fresh)
    time.sleep(delay)
    (job,) = psutil.Process(run.pid).children()
    os.kill(job.pid, sent)
    return finish(run, ok=False)


def test_training_killed_at_seeded_moments_ends_with_the_same_bits(project):
    project.configure(**LONGER).snakemake(WEIGHTS)
    unbroken = (project.path / WEIGHTS).read_bytes()
    project.discard(WEIGHTS)
    moments = random.Random(0)
    for sent in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        output = interrupt(project, WEIGHTS, sent, moments.uniform(0, 0.1))
        assert ("stopped by SIGTERM" if sent == signal.SIGTERM else "killed before") in output
    assert "resumed from a checkpoint" in project.snakemake(WEIGHTS)
    assert (project.path / WEIGHTS).read_bytes() == unbroken
    assert not list(project.results.glob(".checkpoints/*"))


def test_a_checkpoint_from_other_settings_is_never_resumed(project):
    interrupt(project.configure(**LONGER), WEIGHTS, signal.SIGKILL, 0)
    assert "resumed" not in project.configure(training={"epochs": 1}).snakemake(WEIGHTS)
    assert not list(project.results.glob(".checkpoints/*"))


def test_a_search_keeps_its_finished_points(project):
    project.configure(
        **LONGER, models={"cesn": {"search": {"training": {"epochs": 3, "batches_per_epoch": 12}}}}
    ).snakemake(TRIALS)
    unbroken = (project.path / TRIALS).read_bytes()
    project.discard(TRIALS)
    interrupt(project, TRIALS, signal.SIGKILL, 0, sign="point1.safetensors")
    assert project.snakemake(TRIALS).count("resumed from a checkpoint") == 1
    assert (project.path / TRIALS).read_bytes() == unbroken


def test_two_writers_of_one_file_leave_each_others_work_alone(tmp_path):
    path = tmp_path / "weights"
    with atomic(path) as slow:
        slow.write_text("slow")
        write_text(path, "fast")
        assert (path.read_text(), slow.read_text()) == ("fast", "slow")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["slow"]


def test_a_finished_job_removes_what_its_killed_attempts_were_writing(project):
    project.discard(WEIGHTS)
    killed = atomic(project.path / WEIGHTS)
    (draft := killed.__enter__()).write_text("half")
    project.snakemake(WEIGHTS)
    assert not draft.exists()
