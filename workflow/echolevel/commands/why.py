"""Where a result, or one cell of a table, came from."""

import csv
import json
from pathlib import Path
from typing import Any

from echolevel.errors import UserError
from echolevel.records.digests import describe
from echolevel.records.record import Record, chain, record_of


def _pick(kind: str, name: str | None, valid: list[str]) -> str:
    if name not in valid:
        asked = f"there is no {kind} {name!r}" if name else f"a cell also needs --{kind}"
        raise UserError(f"{asked}; choose from {', '.join(valid)}")
    return str(name)


def _cell(root: Path, record: Record, row: str | None, column: str | None) -> dict[str, Any]:
    """The stored value, the inputs that feed it, and the value computed afresh from those."""
    from echolevel.report.evidence import Evidence
    from echolevel.report.formats import csv_cells
    from echolevel.report.write_table import build_table

    if "csv" not in record["outputs"]:
        raise UserError("--row and --column need a table")
    with (root / record["outputs"]["csv"]["path"]).open(encoding="utf-8", newline="") as file:
        head, *lines = csv.reader(file)
    row = _pick("row", row, list(record["cells"]))
    column = _pick("column", column, head[1:-1])
    stored = next((dict(zip(head, line, strict=False)) for line in lines if line[0] == row), {})
    base = column if column in record["cells"][row] else column.rpartition("_")[0]
    names = list(record["inputs"])
    cell: dict[str, Any] = {
        "row": row,
        "column": column,
        "value": stored.get(column),
        "recomputed": None,
        "inputs": [names[index] for index in record["cells"][row][base]],
    }
    paths = {name: root / entry["path"] for name, entry in record["inputs"].items()}
    for name in cell["inputs"]:
        if (
            paths[name].exists()
            and describe(paths[name])["sha256"] != record["inputs"][name]["sha256"]
        ):
            raise UserError(f"{paths[name]} feeds this cell, and has changed since it was made")
    try:
        table = build_table(Evidence(record["settings"], paths))
        found = next(each for each in table.columns if each.name == base)
        cell["recomputed"] = csv_cells(found, found.value(row))[column]
    except FileNotFoundError:  # published results leave the counts out
        pass
    return cell


def explain(path: Path, row: str | None = None, column: str | None = None) -> dict[str, Any]:
    if not path.exists():
        raise UserError(f"{path} does not exist")
    root, record, name = record_of(path)
    output = record["outputs"][name]
    cell = _cell(root, record, row, column) if row or column else None
    return {
        "file": output["path"],
        "intact": describe(root / output["path"])["sha256"] == output["sha256"],
        "cell": cell,
        "jobs": chain(root, record, cell["inputs"] if cell else None),
    }


def holds(answer: dict[str, Any]) -> bool:
    cell = answer["cell"]
    return answer["intact"] and (not cell or cell["recomputed"] in (None, cell["value"]))


def to_text(answer: dict[str, Any]) -> str:
    state = "as its job wrote it" if answer["intact"] else "EDITED since its job wrote it"
    lines = [f"{answer['file']} is {state}."]
    if cell := answer["cell"]:
        lines.append(f"Row {cell['row']}, column {cell['column']}: {cell['value']}")
        if cell["recomputed"] is None:
            lines.append("Not recomputed: the stored counts are not in this folder.")
        else:
            agreement = "the same" if cell["recomputed"] == cell["value"] else "DIFFERENT"
            lines.append(
                f"Recomputed from what the jobs stored: {cell['recomputed']} ({agreement})"
            )
    for job in answer["jobs"]:
        commit = (job["git"]["commit"] or "none")[:12] + " (dirty)" * bool(job["git"]["dirty"])
        slurm = f", Slurm job {job['slurm_job_id']}" if job["slurm_job_id"] else ""
        read = [
            entry
            for name, entry in job["inputs"].items()
            if not cell or job is not answer["jobs"][0] or name in cell["inputs"]
        ]
        lines += [
            "",
            job["job"],
            f"  ran       {job['started']}, {job['wall_seconds']:.1f} s on {job['device']}{slurm}",
            f"  code      {job['code']['sha256'][:12]}, commit {commit}",
            f"  settings  {json.dumps(job['settings'])}",
            *(f"  read      {entry['sha256'][:12]} {entry['path']}" for entry in read),
            *(
                f"  wrote     {entry['sha256'][:12]} {entry['path']}"
                for entry in job["outputs"].values()
            ),
        ]
    return "\n".join(lines)
