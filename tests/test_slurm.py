"""The workflow on a real Slurm."""

import re

from projects import SCORES, WEIGHTS, Project, finish, wait_for

PROFILE = (
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    "1",
    "--latency-wait",
    "2",
)


def test_a_study_on_slurm_scores_as_a_local_one(cluster, built, tmp_path):
    project = Project.create(tmp_path / "on slurm")
    project.environment |= cluster.environment
    run = project.start(SCORES, *PROFILE)
    wait_for(lambda: cluster("squeue", "-h"))
    # Each job parses the Snakefile again, and must not see this.
    original = (project.path / "config.yaml").read_text()
    (project.path / "config.yaml").write_text("half: [typed")
    finish(run)
    assert (project.path / SCORES).read_bytes() == (built.path / SCORES).read_bytes()
    assert project.record("train_model/samples/cgru/seed0")["slurm_job_id"]
    assert project.record("write_table/samples_scores")["slurm_job_id"] is None
    (project.path / "config.yaml").write_text(original)
    assert project.pending(SCORES) == set()
    project.echolevel("audit", "results/mini")


def test_a_cancelled_job_is_retried_with_more_and_ends_with_the_same_bits(cluster, project):
    project.configure(
        checkpoint_seconds=0.2, training={"epochs": 8, "batches_per_epoch": 20}
    ).snakemake(WEIGHTS)
    unbroken = (project.path / WEIGHTS).read_bytes()
    project.discard(WEIGHTS)
    project.environment |= cluster.environment
    run = project.start(WEIGHTS, *PROFILE)
    wait_for(lambda: list(project.results.glob(".checkpoints/*/*/run.safetensors")))
    cluster("scancel", "--partition=main")
    finish(run)
    assert (project.path / WEIGHTS).read_bytes() == unbroken
    assert "resumed" in (project.results / "logs/train_model/samples/cgru/seed0.log").read_text()
    jobs = sorted(cluster("squeue", "-h", "-t", "all", "-o", "%i %T %m %l").splitlines())
    assert jobs == ["1 CANCELLED 4000M 30:00", "2 COMPLETED 8000M 1:00:00"]


def test_a_gpu_is_asked_for_and_a_job_without_one_fails_at_once(cluster, project):
    project.discard(WEIGHTS)
    project.environment |= cluster.environment
    output = project.configure(device="cuda").snakemake(
        WEIGHTS, *PROFILE, "--retries", "0", ok=False
    )
    assert "set to use CUDA, but torch finds no GPU" in output
    assert re.search(r"TresPerJob=gres[:/]gpu:1", cluster("scontrol", "show", "job", "1"))
