"""The study `rehearsal` is the thesis's DAG with tiny budgets."""

import re

import pytest
from projects import ROOT, Project

from echolevel.engine.today import Today


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    results = Project.create(tmp_path_factory.mktemp("rehearsal") / "project").path / "results"
    today = Today(configfile=ROOT / "config.yaml")
    return {study: today.jobs(results, study) for study in ("thesis", "rehearsal")}


def test_it_has_the_jobs_of_the_thesis_with_their_inputs_and_devices(jobs):
    def outline(study):
        return {
            name: (job.inputs, job.outputs, job.site.device, len(job.settings.get("points", [])))
            for name, job in jobs[study].items()
        }

    assert outline("rehearsal") == outline("thesis")


def test_every_training_is_one_small_batch(jobs):
    trainings = {
        n: j.settings["training"] for n, j in jobs["rehearsal"].items() if "training" in j.settings
    }
    assert trainings
    costly = [
        name
        for name, keys in trainings.items()
        if (keys["epochs"], keys["batches_per_epoch"]) != (1, 1) or keys["batch"] > 2
    ]
    assert costly == [], "give these models a tiny budget under studies.rehearsal"


def test_the_profile_offers_a_partition_for_every_rule_that_asks_for_a_gpu(tmp_path):
    plan = Project.create(tmp_path / "project").snakemake("-n", "rehearsal", "--profile", "slurm")
    asking = re.findall(r"^rule (\w+):\n(?:    .*\n)*?    resources: .*\bgpu=1", plan, re.MULTILINE)
    offered = re.findall(r"(\w+): {slurm_partition", (ROOT / "slurm/profile.yaml").read_text())
    assert set(asking) == set(offered)
