"""The table stage: compute every cell, noting its sources, and write each format."""

from importlib import import_module

import pandas as pd

from echolevel.config.report import ReportSettings
from echolevel.files import write_text
from echolevel.report.columns import Table
from echolevel.report.evidence import Evidence
from echolevel.report.formats import to_csv, to_html, to_markdown
from echolevel.report.latex import to_latex
from echolevel.task import Task


def build_table(evidence: Evidence) -> Table:
    return import_module(evidence.settings.builder).build(evidence)


def run(task: Task, settings: ReportSettings) -> None:
    evidence = Evidence(settings, task.inputs)
    table = build_table(evidence)
    order = {name: index for index, name in enumerate(task.inputs)}
    frame = pd.DataFrame(
        index=list(table.rows), columns=[c.name for c in table.columns], dtype=object
    )
    for row in table.rows:
        task.cells[row] = {}
        for column in table.columns:
            evidence.read.clear()
            frame.at[row, column.name] = column.value(row)
            task.cells[row][column.name] = sorted(order[name] for name in evidence.read)
    table.notes.append(f"Study {settings.study}: {settings.about}.")
    write_text(task.outputs["csv"], to_csv(table, frame, settings.study))
    write_text(task.outputs["md"], to_markdown(table, frame, settings.title))
    write_text(
        task.outputs["tex"], to_latex(table, frame, settings.title, task.outputs["tex"].stem)
    )
    write_text(task.outputs["html"], to_html(table, frame))
