"""Formats, the report and the crate."""

import csv
import io
import json
import re
import subprocess

import pandas as pd
from crates import check_crate
from markdown_it import MarkdownIt
from projects import ROOT, read_csv
from rocrate.rocrate import ROCrate

from echolevel.config.design import Design
from echolevel.config.load import Configuration
from echolevel.records.digests import file_digest
from echolevel.report.catalogue import reports
from echolevel.report.columns import Column, Table
from echolevel.report.formats import to_csv, to_markdown
from echolevel.report.latex import to_latex
from echolevel.report.sources import study_sources

NASTY = ["=1+1", "a_b & c", "100% {x}", "<script>", "$x^2$ | \\input", "[a](b) *c* _d_", "-2+3"]
TABLE = Table("model", dict.fromkeys(NASTY, "R&D"), [Column("text", "50%", str)], ["#1 ~ é"])
VALUES = pd.DataFrame({"text": NASTY}, NASTY)


def test_text_stays_text_in_csv_and_markdown():
    rows = list(csv.reader(io.StringIO(to_csv(TABLE, VALUES, "demo"))))[1:]
    assert [row[1] for row in rows] == ["'=1+1", *NASTY[1:-1], "'-2+3"]
    tokens = MarkdownIt("commonmark").enable("table").parse(to_markdown(TABLE, VALUES, "T"))
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert all(cells.count([("text", text)]) == 2 for text in NASTY)


def test_the_latex_tables_compile(built, need, tmp_path):
    tables = [path.read_text() for path in sorted(built.results.glob("tables/*.tex"))]
    body = "\n\\clearpage\n".join([to_latex(TABLE, VALUES, "Table 3. a_b & c", "a_b"), *tables])
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}")
    done = subprocess.run(
        [need("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout
    assert "Float too large" not in done.stdout and "Overfull" not in done.stdout
    text = subprocess.check_output([need("pdftotext"), "all.pdf", "-"], cwd=tmp_path, text=True)
    assert "100% {x}" in text and "<script>" in text and "not tested" in text
    assert re.search(r"Table 1: a.b & c \(the thesis.s Table 3\)", text)
    assert "resizebox" not in body and r"\label{tab:samples_scores}" in body


def test_the_searchs_winner_is_the_model_that_is_tested(built):
    trials = json.loads((built.results / "trials/samples/search-cesn/part0.json").read_text())
    row = read_csv(built.results / "tables/samples_parameters.csv")["cesn"]
    assert (
        float(row["leaking_rate"]) == max(trials, key=lambda trial: trial["iou"])["point"]["leak"]
    )
    assert not list(built.results.glob("trials/**/*.safetensors"))


def test_snakemakes_report_and_the_crate(project):
    project.snakemake("crate")
    check_crate(project.results / "crate.zip", project.path)
    crate = ROCrate(project.results / "crate.zip")
    assert crate.mainEntity.id == "Snakefile"
    assert any("wfrun/workflow" in profile.id for profile in crate.root_dataset["conformsTo"])
    table = crate.get("tables/samples_scores.csv")
    assert table["sha256"] == file_digest(table.source) == file_digest(project.results / table.id)
    assert table in crate.get("#write_table/samples_scores")["result"]
    assert crate.get("#run")["instrument"] is crate.mainEntity
    project.snakemake("--report", "report.html")
    report = (project.path / "report.html").read_text()
    assert (
        "samples: training and validation loss" in report
        and '"Figures"' in report
        and '"Tables"' in report
    )


def test_a_dataset_with_only_a_sweep_gets_no_table_of_baselines():
    settings = Configuration.read(ROOT / "config.yaml", {"only_datasets": ["bsd"]}).study("laptop")
    design = Design("laptop", settings, ROOT)
    sources = study_sources(design, stands=lambda job: job.startswith("try_points/wsd"))
    names = {report.name for report in reports(design, sources)}
    assert {"reservoir_sweep", "bsd_scores", "bsd_examples_masks"} <= names
    assert not [name for name in names if name.startswith("wsd_")]
