"""Where a result, or one cell of a table, came from."""

import csv
import json
from pathlib import Path

from pydantic import BaseModel

from echolevel.config.report import ReportSettings
from echolevel.errors import UserError
from echolevel.records.chain import Chains
from echolevel.records.code import Code
from echolevel.records.digests import describe
from echolevel.records.record import Input, Record, record_of
from echolevel.records.staleness import changed_code, listed


class Cell(BaseModel):
    row: str
    column: str
    value: str | None
    #: The value computed afresh from ``inputs``, or else why that could not be done.
    recomputed: str | None = None
    not_recomputed: str | None = None
    inputs: list[str]


class Answer(BaseModel):
    file: str
    intact: bool
    #: The files in the chain that the study has made again since. The jobs are the earlier ones.
    replaced: list[str]
    cell: Cell | None
    jobs: list[Record]

    @property
    def holds(self) -> bool:
        same = self.cell is None or self.cell.recomputed in (None, self.cell.value)
        return self.intact and same and not self.replaced


def _pick(kind: str, name: str | None, valid: list[str]) -> str:
    if name not in valid:
        asked = f"there is no {kind} {name!r}" if name else f"a cell also needs --{kind}"
        raise UserError(f"{asked}; choose from {', '.join(valid)}")
    return str(name)


def _stored_cell(root: Path, record: Record, row: str | None, column: str | None) -> Cell:
    if "csv" not in record.outputs:
        raise UserError("--row and --column need a table")
    with (root / record.outputs["csv"].path).open(encoding="utf-8", newline="") as file:
        head, *lines = csv.reader(file)
    row, column = _pick("row", row, list(record.cells)), _pick("column", column, head[1:-1])
    stored = next((dict(zip(head, line, strict=False)) for line in lines if line[0] == row), {})
    names = list(record.inputs)
    read = record.cells[row].get(column, record.cells[row].get(column.rpartition("_")[0], []))
    return Cell(row=row, column=column, value=stored.get(column), inputs=[names[i] for i in read])


def _recompute(root: Path, record: Record, cell: Cell) -> None:
    from echolevel.report.evidence import Evidence
    from echolevel.report.formats import csv_cells
    from echolevel.report.write_table import build_table

    paths = {name: root / entry.path for name, entry in record.inputs.items()}
    for name in cell.inputs:
        if paths[name].exists() and describe(paths[name])["sha256"] != record.inputs[name].sha256:
            raise UserError(f"{paths[name]} feeds this cell, and has changed since it was made")
    moved = any(changed_code(record, Code().current(record.code.files)))
    known = {k: v for k, v in record.settings.items() if k in ReportSettings.model_fields}
    try:
        table = build_table(Evidence(ReportSettings.model_validate(known), paths))
        names = (cell.column, cell.column.rpartition("_")[0])
        column = next(each for name in names for each in table.columns if each.name == name)
        cell.recomputed = csv_cells(column, column.value(cell.row))[cell.column]
    except FileNotFoundError:
        cell.not_recomputed = "the stored counts are not in this folder"
        return
    except Exception:
        if not moved:
            raise
    if moved and cell.recomputed != cell.value and cell.value is not None:
        today = f"gives {cell.recomputed}" if cell.recomputed else "has no such cell"
        cell.not_recomputed = (
            f"the table's code has changed, and today's {today}. "
            f"Check out commit {record.git.commit} to compute it as it was"
        )
        cell.recomputed = None


def explain(path: Path, row: str | None = None, column: str | None = None) -> Answer:
    if not path.exists():
        raise UserError(f"{path} does not exist")
    root, record, name = record_of(path)
    output, chains = record.outputs[name], Chains(root)
    cell = _stored_cell(root, record, row, column) if row or column else None
    jobs = chains.of(record, cell.inputs if cell else None)
    if cell and chains.replaced & {record.inputs[name].path for name in cell.inputs}:
        cell.not_recomputed = "the counts that it was made from have been replaced"
    elif cell:
        _recompute(root, record, cell)
    intact = describe(root / output.path)["sha256"] == output.sha256
    replaced = sorted(chains.replaced)
    return Answer(file=output.path, intact=intact, replaced=replaced, cell=cell, jobs=jobs)


def _job_lines(job: Record, read: list[Input]) -> list[str]:
    commit = (job.git.commit or "none")[:12] + " (dirty)" * bool(job.git.dirty)
    place = f", Slurm job {job.slurm_job_id}" if job.slurm_job_id else ""
    place += f", as {job.reused_from}" if job.reused_from else ""
    lines = [
        job.job,
        f"  ran       {job.started}, {job.wall_seconds:.1f} s on {job.device}{place}",
        f"  code      {job.code.sha256[:12]}, commit {commit}",
    ]
    if note := job.accepted:
        lines.append(f"  accepted  with --touch on {note.date}, for code {note.code.sha256[:12]}")
    lines.append(f"  settings  {json.dumps(job.settings)}")
    lines += (f"  read      {entry.sha256[:12]} {entry.path}" for entry in read)
    return lines + [f"  wrote     {o.sha256[:12]} {o.path}" for o in job.outputs.values()]


def to_text(answer: Answer) -> str:
    state = "as its job wrote it" if answer.intact else "EDITED since its job wrote it"
    lines = [f"{answer.file} is {state}."]
    if answer.replaced:
        lines.append(
            f"It is STALE: the study has since replaced {listed(answer.replaced)}. "
            "These are the earlier jobs, which did make it."
        )
    if cell := answer.cell:
        lines.append(f"Row {cell.row}, column {cell.column}: {cell.value}")
        if cell.recomputed is None:
            lines.append(f"Not recomputed: {cell.not_recomputed}.")
        else:
            agreement = "the same" if cell.recomputed == cell.value else "DIFFERENT"
            lines.append(f"Recomputed from what the jobs stored: {cell.recomputed} ({agreement})")
    for job in answer.jobs:
        names = cell.inputs if cell and job is answer.jobs[0] else job.inputs
        lines += ["", *_job_lines(job, [job.inputs[name] for name in names])]
    return "\n".join(lines)
