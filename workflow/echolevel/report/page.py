"""The page stage: a study's findings, tables, figures and provenance in one HTML file."""

import base64
import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment
from markupsafe import Markup
from PIL import Image, ImageSequence

from echolevel.config.design import base_name
from echolevel.config.report import PageSettings
from echolevel.files import write_text
from echolevel.records.chain import Chains
from echolevel.records.record import Record, load_record, read_record
from echolevel.report.catalogue import MASKS_ALONE, dataset_title
from echolevel.report.claims import SHOWN_IN
from echolevel.report.findings import TERMS, THESIS, Findings
from echolevel.report.page_jobs import JobIndex
from echolevel.report.tables.claims import NOTE
from echolevel.report.verdicts import RULE
from echolevel.task import Task

#: These lead their section.
FIRST = ("claims", "reproduction", "scores", "human", "evolution", "evolution_masks")
OVERVIEW = "Across the datasets"
MOST_FRAMES = 51


class Item(NamedTuple):
    """A table or figure, and the study folder that its record lies in."""

    root: Path
    record: Record

    @property
    def name(self) -> str:
        return self.record.job.partition("/")[2]

    def path(self, output: str) -> Path:
        return self.root / self.record.outputs[output].path


def _embedded(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64," + base64.b64encode(image).decode()


def _frames(path: Path) -> Iterator[str]:
    """Evenly spaced frames of an animation, with the last one."""
    with Image.open(path) as animation:
        last = getattr(animation, "n_frames", 1) - 1
        wanted = {round(index * last / (MOST_FRAMES - 1)) for index in range(MOST_FRAMES)}
        for index, frame in enumerate(ImageSequence.Iterator(animation)):
            if index in wanted:
                frame.convert("L").save(webp := io.BytesIO(), "WEBP", lossless=True)
                yield _embedded(webp.getvalue(), "webp")


def _claims(item: Item, items: list[Item]) -> Iterator[dict[str, Any]]:
    """Each claim, with the tables of its kind that share an input with its verdict."""
    paths = [entry.path for entry in item.record.inputs.values()]
    with item.path("csv").open(encoding="utf-8", newline="") as file:
        for claim in csv.DictReader(file):
            read = {paths[index] for index in item.record.cells[claim["claim"]]["verdict"]}
            links = [
                other
                for other in items
                if claim["claim"] in SHOWN_IN.get(other.record.settings["part"], ())
                and read & {entry.path for entry in other.record.inputs.values()}
            ]
            yield claim | {"findings": claim["evidence"].split("; "), "links": links}


def _content(item: Item, items: list[Item], linked: str | None) -> dict[str, Any]:
    """A figure is embedded, unless it is to be ``linked`` by that address."""
    outputs = item.record.outputs
    if item.record.settings["part"] == "claims":
        return {"claims": list(_claims(item, items))}
    if "html" in outputs:
        return {"table": Markup(item.path("html").read_bytes().decode())}
    if "gif" in outputs:
        return {"frames": list(_frames(item.path("gif")))}
    return {"image": linked or _embedded(item.path("png").read_bytes(), "png")}


def _section(record: Record, study: str) -> str:
    if record.study != study:
        return f"Pictures from the study {record.study}"
    return dataset_title(dataset) if (dataset := record.settings["dataset"]) else OVERVIEW


def _in_the_menu(record: Record) -> tuple[str, str]:
    """Its number in the thesis, if it has one, and its title without the dataset."""
    title, dataset = record.settings["title"], record.settings["dataset"]
    number, _, rest = (
        title.partition(". ") if title.startswith(("Table ", "Figure ")) else ("", "", title)
    )
    rest = rest.removeprefix(dataset_title(base_name(dataset or ""))).lstrip(":, ")
    return number, rest[0].upper() + rest[1:]


def render(study: str, about: str, items: list[Item], published: bool = False) -> str:
    """The page lies in the folder of the first item.

    A published page links to its figures, since that folder's size is limited.
    """
    top, index = items[0].root, JobIndex()
    chains = {root: Chains(root) for root, _ in items}
    sections: dict[str, list[dict[str, Any]]] = {OVERVIEW: []}
    order = {part: place for place, part in enumerate(FIRST)}
    for item in sorted(items, key=lambda item: order.get(item.record.settings["part"], len(order))):
        record = item.record
        paths = {kind: Path(os.path.relpath(item.path(kind), top)) for kind in record.outputs}
        files = {kind: path.as_posix() for kind, path in paths.items() if kind != "html"}
        entry = {
            "item": item,
            "job": index.add(record, chains[item.root]),
            "menu": _in_the_menu(record),
            "files": files,
        }
        content = _content(item, items, files.get("png") if published else None)
        sections.setdefault(_section(record, study), []).append(entry | content)
    own = [item for item in items if item.root == top]
    jobs = (job for job in index.records if job.study == study)
    folder = Path(__file__).parent
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string((folder / "page.html").read_bytes().decode()).render(
        style=Markup((folder / "page.css").read_bytes().decode()),
        script=Markup((folder / "page.js").read_bytes().decode()),
        study=study,
        about=about,
        published=published,
        thesis=THESIS,
        terms=TERMS,
        findings=Findings(top, (item.record for item in own), jobs),
        names={(i.record.settings["part"], i.record.settings["dataset"]): i.name for i in own},
        claim_notes=(RULE, NOTE),
        sections={heading: entries for heading, entries in sections.items() if entries},
        jobs=index.packed(),
    )


def on_the_page(study: Path) -> list[Record]:
    """The study's tables and figures, in the order of its page."""
    page = read_record(study, "write_page/index")
    return [read_record(study, job) for job in dict.fromkeys(e.job for e in page.inputs.values())]


def run(task: Task, settings: PageSettings) -> None:
    items = [Item(task.root, load_record(path)) for path in task.inputs_under("record").values()]
    # A figure's version without the images is only for publishing.
    items = [item for item in items if not item.record.settings["part"].endswith(MASKS_ALONE)]
    write_text(task.outputs["page"], render(settings.study, settings.about, items))
