"""The manual, the pins and the published results agree with the product."""

import re
import runpy
import subprocess

import generate
import numpy as np
import pytest
from PIL import Image
from projects import ROOT, read_csv

from echolevel.commands.audit import audit
from echolevel.commands.publish import LIMIT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GRIDS = "examples|segmentations|evolution|sequence|representation"
PUBLISHED = ROOT / "results/published"


@pytest.mark.parametrize("page", generate.PAGES)
def test_generated_text_has_not_drifted(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    assert generate.BLOCK.search(text)
    assert text == generate.refreshed(page), "run make docs"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    assert all(f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8") for page in PAGES[1:])


def test_the_rule_graph_has_every_rule_of_a_study():
    graph = (ROOT / "docs/rulegraph.svg").read_text()
    text = "".join(path.read_text() for path in sorted(ROOT.glob("workflow/rules/*.smk")))
    rules = re.findall(r"provenance/(\w+)/", text)
    assert [rule for rule in rules if f">{rule}<" not in graph] == ["export_crate"]


def test_the_pins_follow_pyproject():
    pin = runpy.run_path(str(ROOT / "envs/pin.py"))
    for file, names in pin["wanted"]().items():
        pins = (ROOT / "envs" / file).read_text().splitlines()[1:]
        assert [line.partition("==")[0] for line in pins] == names, "run make pins"
        if file == "requirements.txt":
            assert (ROOT / "envs/echolevel.yaml").read_text() == pin["conda_file"](pins)


def test_the_published_results_pass_their_audit_and_hold_no_database_image():
    assert audit(PUBLISHED).faults == []
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*.*")) < LIMIT
    grids = [path.stem for path in PUBLISHED.glob("figures/*") if re.search(GRIDS, path.stem)]
    assert "bsd_examples_masks" in grids
    assert all(name.endswith("_masks") or name.startswith("nuclei_") for name in grids)
    with Image.open(PUBLISHED / "figures/evolution_masks.gif") as animation:
        assert np.isin(animation.convert("L"), [0, 225, 255]).mean() > 0.95  # the rest is text
    assert "not official" in read_csv(PUBLISHED / "tables/bsd_scores.csv")["cgru"]["archive"]


def test_a_checkout_with_windows_line_ends_passes_the_audit(tmp_path):
    command = ["git", "-c", "core.autocrlf=true", "checkout-index", "-a", f"--prefix={tmp_path}/"]
    if subprocess.run(command, cwd=ROOT).returncode:
        pytest.skip("needs a git checkout")
    assert audit(tmp_path / "results/published").faults == []
