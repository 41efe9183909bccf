"""The workflow on a real Slurm."""

import re

from cluster import PROFILE
from projects import SCORES, WEIGHTS, Project, finish, wait_for


def test_a_study_on_slurm_scores_as_a_local_one(cluster_without_accounting, built, tmp_path):
    cluster, project = cluster_without_accounting, Project.create(tmp_path / "on slurm")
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


def test_a_job_that_can_never_start_fails_with_the_reason(cluster, project):
    cluster("sacctmgr", "-i", "modify", "qos", "normal", "set", "MaxWall=10")
    project.discard(WEIGHTS)
    project.edit("slurm/profile.yaml", "# slurm_account: my-account", "slurm_account: lab")
    project.environment |= cluster.environment
    output = project.snakemake(WEIGHTS, *PROFILE, "--retries", "1", ok=False)
    assert output.count("could never start") == 1
    assert "QOSMaxWallDurationPerJobLimit" in output
    assert cluster.jobs("%i %T %a") == ["1 CANCELLED lab", "2 CANCELLED lab"]


def test_a_gpu_is_asked_for_and_a_job_without_one_fails_at_once(cluster, project):
    project.discard(WEIGHTS)
    project.environment |= cluster.environment
    output = project.configure(device="cuda").snakemake(
        WEIGHTS, *PROFILE, "--retries", "0", ok=False
    )
    assert "set to use CUDA, but torch finds no GPU" in output
    assert re.search(r"TresPerJob=gres[:/]gpu:1", cluster("scontrol", "show", "job", "1"))
