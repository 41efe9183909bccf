"""The paper says what its study's tables say, and nothing else."""

import re
import subprocess

import pytest
from projects import CODE, ROOT, SCORES, flip_a_byte, read_csv

NASTY = r'#panic("x") $a_1$ *b* <c> @d \ [e'


@pytest.fixture
def text_of(need):
    def read(pdf):
        return " ".join(subprocess.check_output([need("pdftotext"), pdf, "-"], text=True).split())

    return read


def test_its_numbers_are_the_studys_and_text_stays_text(project, text_of):
    project.configure(about=NASTY).snakemake("paper")
    text = text_of(project.path / "paper.pdf")
    assert NASTY in text and "with 1 seed" in text and "The solver takes 10 steps" in text
    for row in read_csv(project.path / SCORES).values():
        for column in ("iou", "rollout_iou"):
            assert f"{100 * float(row[column]):.1f}" in text
    assert "The experiment as written" in text and "The experiment as coded" not in text

    flip_a_byte(project.path / SCORES)
    output = project.echolevel("paper", "results/mini", "paper.pdf", ok=False)
    assert "samples_scores.csv is missing or was edited" in output
    assert text_of(project.path / "paper.pdf") == text


def test_its_prose_has_no_typed_number():
    lines = (ROOT / CODE / "report/paper/paper.typ").read_text(encoding="utf-8").splitlines()
    prose = [line for line in lines if not line.lstrip().startswith(("$ E =", "#tabled("))]
    assert len(prose) > 100 and not [line for line in prose if re.search(r"\d", line)]
