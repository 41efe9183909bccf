"""Single parts of the product on a real Slurm, without Snakemake."""

import math
import os
import sys

import pytest
from cluster import NODES
from projects import ROOT

from echolevel.engine.slurm import wrappers

KERNEL = """\
from echolevel.compiled import compiled


@compiled
def double(x):
    return 2 * x


print(double(21), "loaded" if double.stats.cache_hits else "compiled")
"""


def test_nodes_with_different_cpus_never_write_the_same_cache_file(
    cluster_without_accounting, tmp_path
):
    cluster, cache = cluster_without_accounting, tmp_path / "__pycache__"
    (tmp_path / "kernel.py").write_text(KERNEL)
    cluster.set_on("node2", NUMBA_CPU_NAME="generic")

    def run_on(node):
        program = [sys.executable, tmp_path / "kernel.py"]
        return cluster("srun", "-w", node, "env", f"PYTHONPATH={ROOT / 'workflow'}", *program)

    written = []
    for node in NODES:  # neither sees the other's files, as when both compile at once
        assert run_on(node) == "42 compiled"
        written.append({path: path.read_bytes() for path in cache.iterdir()})
        for path in written[-1]:
            path.unlink()
    assert written[0].keys().isdisjoint(written[1])
    for path, content in (written[0] | written[1]).items():
        path.write_bytes(content)
    assert [run_on(node) for node in NODES] == ["42 loaded"] * 2


def test_a_forgotten_job_has_failed_but_a_failed_query_says_nothing(
    cluster_without_accounting, tmp_path, monkeypatch, capfd
):
    def states():
        assert wrappers.squeue(tmp_path, ["--format=%i|%T", "--name", "run"]) == 0
        return capfd.readouterr().out.split()

    monkeypatch.setenv("SLURM_CONF", cluster_without_accounting.environment["SLURM_CONF"])
    (tmp_path / wrappers.SUBMITTED).write_text("run 77\n")
    wrappers.sbatch(tmp_path, ["--parsable", "--job-name", "run", "--hold", "--wrap=true"])
    assert capfd.readouterr().out == "1\n"
    assert states() == ["1|PENDING", "77|FAILED"]
    monkeypatch.setenv("SLURM_CONF", os.devnull)
    assert states() == []


@pytest.mark.parametrize(
    ("limit", "minutes"),
    [("45:00", 45), ("1:30:00", 90), ("2-01:00:00", 2940), ("infinite", math.inf)],
)
def test_a_partitions_limit_is_read_in_minutes(limit, minutes):
    assert wrappers.minutes(limit) == minutes
