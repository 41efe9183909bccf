"""The page stage: a study's tables, figures and their provenance in one HTML file."""

import base64
import json
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment
from markdown_it import MarkdownIt
from markupsafe import Markup

from echolevel.files import read_json, write_text
from echolevel.records.record import Record, chain
from echolevel.task import Task

FIRST = ("claims", "scores")  # the parts that lead their section


class Item(NamedTuple):
    """A table or figure, and the study folder that its record lies in."""

    root: Path
    record: Record


def _content(item: Item) -> dict[str, Any]:
    outputs = {name: item.root / entry["path"] for name, entry in item.record["outputs"].items()}
    if "md" in outputs:
        markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
        _title, _, table = outputs["md"].read_bytes().decode().partition("\n")
        return {"table": Markup(markdown.render(table))}
    suffix = "png" if "png" in outputs else "gif"
    encoded = base64.b64encode(outputs[suffix].read_bytes()).decode()
    return {"image": f"data:image/{suffix};base64,{encoded}"}


def render(study: str, about: str, items: list[Item], remark: str = "") -> str:
    sections: dict[str, list[dict[str, Any]]] = {"Overview": []}
    jobs: dict[str, Record] = {}
    for item in items:
        record, settings = item.record, item.record["settings"]
        sources = {f"{job['study']}/{job['job']}": job for job in chain(item.root, record)}
        jobs |= sources
        name = record["job"].partition("/")[2]
        if record["study"] != study:
            section = f"Pictures from the study {record['study']}"
        else:
            section = settings["dataset"] or "Overview"
        entry = {"name": name, "record": record, "sources": list(sources), **_content(item)}
        sections.setdefault(section, []).append(entry)
    for entries in sections.values():
        entries.sort(key=lambda entry: entry["record"]["settings"]["part"] not in FIRST)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["json"] = json.dumps
    template = environment.from_string(Path(__file__).with_name("page.html").read_bytes().decode())
    numbers = {key: number for number, key in enumerate(sorted(jobs))}
    return template.render(
        study=study, about=about, remark=remark, sections=sections, jobs=jobs, numbers=numbers
    )


def run(task: Task) -> None:
    records = [read_json(path) for path in task.inputs_under("record").values()]
    items = [Item(task.root, record) for record in records if "title" in record["settings"]]
    write_text(task.outputs["page"], render(task.settings["study"], task.settings["about"], items))
