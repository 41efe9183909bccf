"""The page, as a reader meets it in Chromium."""

import subprocess

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from projects import ROOT, read_csv

from echolevel.report.claims import CLAIMS
from echolevel.report.columns import Column, Table
from echolevel.report.formats import to_html

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
QUIET = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser(need):
    program = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, built):
    page, faults = browser.new_page(viewport=LAPTOP), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.goto((built.results / "index.html").as_uri())
    yield page
    page.close()
    assert not faults


def test_the_first_screen_has_the_thesis_the_finding_the_limits_and_the_terms(page, built):
    for part in ("#what", "#findings", "#limits", "#terms"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] < LAPTOP["height"], part
    assert "Mashinini" in page.inner_text("#what") and "1 seed" in page.inner_text("#what")
    copy = float(read_csv(built.results / "tables/samples_scores.csv")["copy"]["iou"])
    assert f"last mask scores {100 * copy:.1f}" in page.inner_text("#findings")
    assert "16 units, not 4,096" in page.inner_text("#limits")


def test_every_result_is_shown_in_the_menu_and_can_be_downloaded(page, built):
    links = page.eval_on_selector_all("a[download]", "all => all.map(a => a.getAttribute('href'))")
    files = {
        path for path in built.results.glob("*/*.*") if path.parent.name in ("tables", "figures")
    }
    assert {built.results / link for link in links} == {f for f in files if f.suffix != ".html"}
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate(
        "[...document.links].every(a => !a.hash || document.querySelector(a.hash))"
    )
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        page.evaluate("scrollTo(0, 1e6)")
        assert page.locator("nav").bounding_box()["y"] == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    page.click("nav summary")
    page.click("nav >> text=Test scores")
    assert (
        page.locator("nav").bounding_box()["height"]
        < page.locator("#samples_scores").bounding_box()["y"]
        < 200
    )


def test_the_published_page_finds_its_figures_and_the_table_of_a_finding(page):
    page.goto((ROOT / "results/published/index.html").as_uri())
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    assert min(widths) > 0
    assert page.get_attribute('#findings li:has-text("horses") a', "href") == "#horses_human"


def test_a_number_shows_its_own_chain(page):
    page.click('#samples_scores [data-row="cgru"] [data-column="iou"]')
    page.wait_for_selector("dialog[open]")
    jobs = page.locator("dialog summary").all_inner_texts()
    assert jobs[:2] == ["write_table/samples_scores", "evaluate_model/samples/cgru/seed0"]
    assert "prepare_images/samples" in jobs and not any("cesn" in job for job in jobs)
    training = page.locator("dialog details", has=page.locator("summary", has_text="train_model"))
    training.click()
    text = training.inner_text()
    assert (
        "training.batch\n4" in text and "from solve_sequences/samples" in text and "{" not in text
    )


def test_claims_have_a_tally_and_links_to_their_evidence(page, built):
    claims = read_csv(built.results / "tables/claims.csv")
    verdicts = [claim["verdict"] for claim in claims.values() if claim["thesis"]]
    assert f"{verdicts.count('not tested')} not tested" in page.inner_text("#tally")
    assert page.locator(".claim .verdict").all_inner_texts() == [
        c["verdict"] for c in claims.values()
    ]
    assert page.get_attribute('.claim[data-row="1b"] a', "href") == "#samples_scores"


def test_a_claim_over_several_datasets_links_to_the_table_of_each(browser):
    page = browser.new_page()
    page.goto((ROOT / "results/published/index.html").as_uri())

    def links(claim):
        found = page.locator(f'.claim[data-row="{claim}"] a').all()
        return [link.get_attribute("href") for link in found]

    assert links("1b") == [f"#{name}_scores" for name in ("wsd", "bsd", "cifar10", "cifar100")]
    assert links("8a") == ["#reproduction_macro"]
    assert [claim for claim in CLAIMS if not links(claim)] == ["9", "12"]
    page.close()


def test_a_figure_is_legible_on_a_phone_and_opens(page):
    page.set_viewport_size(PHONE)
    figure = page.locator("#samples_loss img")
    assert figure.bounding_box()["width"] > 700  # at which its 9-point text has 11 pixels
    figure.click(position={"x": 50, "y": 50})
    page.wait_for_selector("dialog[open]")
    assert page.locator("dialog img").bounding_box()["width"] > 1000


def test_the_roll_out_can_be_played_paused_and_stepped(page):
    page.clock.install()
    image, slider, button = (page.locator(f".player {tag}") for tag in ("img", "input", "button"))
    last = image.get_attribute("src")
    slider.fill("2")
    assert image.get_attribute("src") != last
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    button.click()
    page.clock.run_for(500)
    button.click()
    page.clock.run_for(2000)
    assert slider.input_value() == "5"


def test_printing_cuts_no_table(page, need, tmp_path):
    page.pdf(path=tmp_path / "page.pdf", prefer_css_page_size=True)
    text = subprocess.check_output([need("pdftotext"), tmp_path / "page.pdf", "-"], text=True)
    last = page.locator("td:last-child").all_inner_texts()
    assert last and {word for cell in last for word in cell.split() if "-" not in word} <= {
        *text.split()
    }
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 965, "height": 700})  # US Letter on its side, less the margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 965


def test_text_stays_text(browser):
    nasty = ['"><script>document.title = 1</script>', "a &amp; b", "1 [2, 3] <b>"]
    table = Table("model", dict.fromkeys(nasty, nasty[0]), [Column(nasty[0], nasty[1], str)], nasty)
    page = browser.new_page()
    page.set_content(to_html(table, pd.DataFrame({nasty[0]: nasty}, nasty)))
    assert page.locator("td").all_inner_texts() == page.locator("p").all_inner_texts() == nasty
    assert [row.get_attribute("data-row") for row in page.locator("[data-row]").all()] == nasty
