"""Snakemake itself stays idle while jobs wait for their turn."""

import pytest
from projects import Project

TARGET = "results/mini/provenance/prepare_images/samples.json"
#: Each takes both cores, so the other has to wait.
SLEEPERS = """
rule sleep:
    output: touch("slept{number}")
    shell: "sleep 3"
"""


@pytest.mark.parametrize("limit", [[], ["--max-jobs-per-timespan=50/1s"]])
def test_waiting_jobs_are_polled_only_under_a_rate_limit_of_the_users(tmp_path, limit):
    project = Project.create(tmp_path / "project")
    with (project.path / "Snakefile").open("a") as file:
        file.write(SLEEPERS)
    arguments = [TARGET, "slept1", "slept2", "--verbose", "--set-threads=sleep=2", *limit]
    rounds = project.snakemake(*arguments).count("Resources before job selection")
    assert (rounds > 3) == bool(limit)  # without a limit, there is one round for each job
