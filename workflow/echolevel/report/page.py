"""The page stage: a study's tables, figures and their provenance in one HTML file."""

import base64
import json
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment
from markdown_it import MarkdownIt
from markupsafe import Markup

from echolevel.config.report import PageSettings
from echolevel.files import write_text
from echolevel.records.chain import Chains
from echolevel.records.record import Record, load_record
from echolevel.task import Task

FIRST = ("claims", "scores")  # the parts that lead their section


class Item(NamedTuple):
    """A table or figure, and the study folder that its record lies in."""

    root: Path
    record: Record


def _content(item: Item) -> dict[str, Any]:
    outputs = {name: item.root / output.path for name, output in item.record.outputs.items()}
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
    chains = {root: Chains(root) for root, _ in items}
    for item in items:
        record = item.record
        sources = {f"{job.study}/{job.job}": job for job in chains[item.root].of(record)}
        jobs |= sources
        if record.study != study:
            section = f"Pictures from the study {record.study}"
        else:
            section = record.settings["dataset"] or "Overview"
        entry = {"name": record.job.partition("/")[2], "record": record, "sources": list(sources)}
        sections.setdefault(section, []).append(entry | _content(item))
    for entries in sections.values():
        entries.sort(key=lambda entry: entry["record"].settings["part"] not in FIRST)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["json"] = json.dumps
    template = environment.from_string(Path(__file__).with_name("page.html").read_bytes().decode())
    numbers = {key: number for number, key in enumerate(sorted(jobs))}
    return template.render(
        study=study, about=about, remark=remark, sections=sections, jobs=jobs, numbers=numbers
    )


def run(task: Task, settings: PageSettings) -> None:
    items = [Item(task.root, load_record(path)) for path in task.inputs_under("record").values()]
    write_text(task.outputs["page"], render(settings.study, settings.about, items))
