"""The table stage: compute every cell, noting its sources, and write the three formats."""

from importlib import import_module

from echolevel.files import write_text
from echolevel.report.evidence import Evidence
from echolevel.report.formats import Values, to_csv, to_latex, to_markdown
from echolevel.report.table import Table
from echolevel.task import Task


def build_table(evidence: Evidence) -> Table:
    return import_module(evidence.settings["builder"]).build(evidence)


def run(task: Task) -> None:
    settings, evidence = task.settings, Evidence(task.settings, task.inputs)
    table = build_table(evidence)
    order = {name: index for index, name in enumerate(task.inputs)}
    values: Values = {}
    for row in table.rows:
        values[row], task.cells[row] = {}, {}
        for column in table.columns:
            evidence.read.clear()
            values[row][column.name] = column.value(row)
            task.cells[row][column.name] = sorted(order[name] for name in evidence.read)
    table.notes.append(f"Study {settings['study']}: {settings['about']}.")
    write_text(task.outputs["csv"], to_csv(table, values, settings["study"]))
    write_text(task.outputs["md"], to_markdown(table, values, settings["title"]))
    write_text(task.outputs["tex"], to_latex(table, values, settings["title"]))
