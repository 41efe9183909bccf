"""What Snakemake's users are used to."""

import re

from projects import CGRU, CODE, SCORES, WEIGHTS, Project, computed

SPLIT = "results/mini/data/samples/split.json"


def test_a_dry_run_says_why_by_name(project):
    project.edit(CODE + "report/figures/loss.py", "Binary cross-entropy", "Loss")
    why = project.snakemake("-n", "--config", "solver={mu: 0.1}").partition("Why:")[2]
    assert re.search(r"solver.mu 0.2 -> 0.1\n +solve_sequences/samples\n", why)
    assert re.search(r"report/figures/loss.py changed\n +draw_figure/samples_loss\n", why)


def test_every_rule_has_a_description(built):
    lines = built.snakemake("--list-rules").strip().splitlines()
    assert {"demo", "table5", "figure27", "crate"} < {line.split()[0] for line in lines}
    assert [line for line in lines if not re.fullmatch(r"\w+ \(.{10,}\)", line)] == []


def test_the_config_file_can_be_named(built):
    assert "Nothing to be done" in built.snakemake("--configfile", "config.yaml")
    changed = ("--configfile", "config.yaml", "--config", "solver={mu: 0.1}")
    assert "solver.mu 0.2 -> 0.1" in built.snakemake("-n", *changed)


def test_another_directory_or_snakefile(built, tmp_path):
    (tmp_path / "more.yaml").write_text("datasets: {samples: {images: 11}}")
    built.snakemake(SPLIT, "--directory", tmp_path / "a", "--no-hooks")
    assert (tmp_path / "a" / SPLIT).read_bytes() == (built.path / SPLIT).read_bytes()
    assert "Audit passed" in built.snakemake("audit", "--directory", tmp_path / "a")
    elsewhere = Project(tmp_path)
    elsewhere.snakemake(SPLIT, "-s", built.path / "Snakefile", "--configfile", "more.yaml")
    assert elsewhere.record("prepare_images/samples")["settings"]["images"] == 11
    assert not list(tmp_path.glob("**/.snakemake/echolevel/run-*"))


def test_as_a_module(built, tmp_path):
    (tmp_path / "config.yaml").write_text("mine: 1")
    (tmp_path / "Snakefile").write_text(
        f"""
module echolevel:
    snakefile: {str(built.path / "Snakefile")!r}
    config: {{"data_seed": 5}}
    prefix: "inner"

use rule * from echolevel as el_*

rule mine:
    input: "inner/results/mini/data/samples/timing.json"
    output: "mine.json"
    shell: "cp {{input}} {{output}}"
"""
    )
    outer = Project(tmp_path)
    assert len(computed(outer.snakemake("mine"))) == 2
    assert Project(tmp_path / "inner").record("prepare_images/samples")["seed"] == 5
    assert "Nothing to be done" in outer.snakemake("mine")
    assert outer.pending("el_mini") > CGRU


def test_changes_are_listed(project):
    def changed(kind):
        return [s for s in project.snakemake("--list-changes", kind).split() if "results/" in s]

    assert changed("code") == changed("params") == []
    project.edit(CODE + "models/cgru.py", ".tanh()", ".sin()")
    project.configure(solver={"mu": 0.1})
    assert WEIGHTS in changed("code") and not any("cesn" in path for path in changed("code"))
    assert "results/mini/data/samples/sequences" in changed("params")


def test_touch_accepts_other_code_and_says_so(project):
    project.edit(CODE + "models/cgru.py", ".tanh()", ".tanh().clone()")
    assert "Accepted 3 results" in project.snakemake("--touch")
    assert "Nothing to be done" in project.snakemake()
    assert project.record(min(CGRU))["accepted"]["code"] != project.record(min(CGRU))["code"]
    assert "accepted with --touch" in project.echolevel("audit", "results/mini")
    assert "accepted  with --touch" in project.echolevel("why", SCORES)
    project.configure(solver={"mu": 0.1})
    assert "solver.mu 0.2 -> 0.1" in project.snakemake("--touch", ok=False)
    assert project.pending() > CGRU
