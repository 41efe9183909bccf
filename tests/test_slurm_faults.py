"""What goes wrong on a real Slurm in the middle of training. The weights come out the same."""

import pytest
from cluster import NODES, PROFILE
from projects import WEIGHTS, finish, wait_for

LOG = "logs/train_model/samples/cgru/seed0.log"


@pytest.fixture
def unbroken(cluster, project):
    """The weights of a training that is long enough to interrupt, and is still to be done."""
    longer = {"epochs": 8, "batches_per_epoch": 20}
    project.configure(checkpoint_seconds=0.1, training=longer).snakemake(WEIGHTS)
    weights = (project.path / WEIGHTS).read_bytes()
    project.discard(WEIGHTS)
    project.environment |= cluster.environment
    return weights


def pause_training(cluster, project):
    """Suspend the training once it has written a new checkpoint. Return its node.

    Slurm wakes a job before it ends it.
    """

    def saved():
        return {p.stat().st_mtime_ns for p in project.results.glob(".checkpoints/*/*/run.*")}

    before = saved()
    wait_for(lambda: saved() - before, 300)
    ((node, training),) = [
        (node, task)
        for node in NODES
        for task in cluster.tasks(node)
        if "/echolevel/run-" in "".join(task.info["cmdline"][1:2])
    ]
    training.suspend()
    return node


def test_training_survives_a_dead_node_pre_emption_and_cancelling(cluster, project, unbroken):
    project.environment.pop("XDG_CACHE_HOME", None)
    project.environment["HOME"] = str(project.path / "Snakefile/home")  # not even root can write
    run = project.start(WEIGHTS, *PROFILE)

    dead = pause_training(cluster, project)
    cluster.crash(dead)
    # Slurm queues the job again, but would hold it back for two minutes.
    wait_for(lambda: cluster.jobs("%T") == ["PENDING"])
    cluster("scontrol", "update", "JobId=1", "StartTime=now")

    alive = pause_training(cluster, project)
    cluster("sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true")
    wait_for(lambda: "3 RUNNING" in cluster.jobs("%i %T"), 300)

    pause_training(cluster, project)
    cluster("scancel", "--partition=main")

    finish(run)
    assert (project.path / WEIGHTS).read_bytes() == unbroken
    assert "resumed" in (project.results / LOG).read_text()
    assert alive != dead
    # The retries would ask for 60 and 90 minutes, but the partition allows 45.
    assert cluster.jobs("%i %T %m %l") == [
        "1 PREEMPTED 4000M 30:00",
        "3 CANCELLED 8000M 45:00",
        "4 COMPLETED 12000M 45:00",
    ]


def test_a_restart_ends_the_jobs_of_a_killed_snakemake_first(cluster, project, unbroken):
    project.environment["SLURM_JOB_ID"] = "999"  # where long programs are banned from login nodes
    run = project.start(WEIGHTS, *PROFILE)
    pause_training(cluster, project)
    run.kill()
    finish(run, ok=False)

    # While the lock is there, its Snakemake may be alive on another login node.
    assert "--unlock" in project.snakemake(WEIGHTS, *PROFILE, ok=False)
    project.snakemake("--unlock")
    project.pending(WEIGHTS, *PROFILE)
    assert cluster.jobs("%i %T") == ["1 RUNNING"]

    run = project.start(WEIGHTS, *PROFILE)
    wait_for(lambda: len(cluster.jobs("%i")) == 2)
    assert cluster.jobs("%i %T")[0] == "1 CANCELLED"
    assert "an earlier run left on the cluster: 1" in finish(run)
    assert (project.path / WEIGHTS).read_bytes() == unbroken
    assert "resumed" in (project.results / LOG).read_text()
    assert not list(project.path.glob(".snakemake/echolevel/slurm-*"))
