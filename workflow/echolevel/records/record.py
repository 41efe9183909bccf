"""Provenance records on disk. docs/provenance.md describes their fields."""

import json
from pathlib import Path
from typing import Any

from echolevel.errors import UserError
from echolevel.files import check_format, read_json, write_text
from echolevel.records.digests import value_digest
from echolevel.records.job import record_path

Record = dict[str, Any]

FORMAT = 1


class DamagedRecord(UserError):
    pass


def write_record(root: Path, fields: Record) -> None:
    record = {"format": FORMAT, **fields}
    record["digest"] = value_digest(record)
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    write_text(root / record_path(record["job"]), "{\n" + ",\n".join(lines) + "\n}\n")


def read_record(root: Path, job_id: str) -> Record:
    path = root / record_path(job_id)
    try:
        record = read_json(path)
        content = {key: value for key, value in record.items() if key != "digest"}
    except FileNotFoundError:
        raise DamagedRecord(f"the record {path} is missing") from None
    except (ValueError, AttributeError):
        raise DamagedRecord(f"the record {path} is damaged") from None
    if record.get("digest") != value_digest(content) or record["job"] != job_id:
        raise DamagedRecord(f"the record {path} was edited")
    check_format(record["format"], FORMAT, path)
    return record


def read_record_if_sound(root: Path, job_id: str) -> Record | None:
    try:
        return read_record(root, job_id)
    except DamagedRecord:
        return None


def job_ids(root: Path) -> list[str]:
    folder = root / "provenance"
    paths = (path for path in folder.rglob("*.json") if not path.name.startswith("."))
    return sorted(path.relative_to(folder).as_posix().removesuffix(".json") for path in paths)


def stored_files(output: Record) -> dict[str, Record]:
    """An output's files, by their paths in the study, each with its digest and size."""
    if "files" not in output:
        return {output["path"]: output}
    return {f"{output['path']}/{name}": file for name, file in output["files"].items()}


def chain(root: Path, first: Record, inputs: list[str] | None = None) -> list[Record]:
    """``first`` and the jobs that feed it, or its named ``inputs``; each before its sources."""
    found: dict[str, Record] = {}

    def visit(record: Record, names: list[str]) -> None:
        for name in reversed(names):
            if (job := record["inputs"][name]["job"]) not in found:
                source = read_record(root, job)
                visit(source, list(source["inputs"]))
        found[record["job"]] = record

    visit(first, list(first["inputs"]) if inputs is None else inputs)
    return list(reversed(found.values()))


def made_by(record: Record) -> dict[str, str]:
    """The digest of everything that a job made, its record included, by path."""
    outputs = {output["path"]: output["sha256"] for output in record["outputs"].values()}
    return outputs | {record_path(record["job"]): record["digest"]}


def study_of(path: Path) -> Path:
    """The study folder that a result lies in."""
    for folder in path.absolute().parents:
        if (folder / "provenance").is_dir():
            return folder
    raise UserError(f"{path} is not in a results folder: none above it has provenance records")


def record_of(path: Path) -> tuple[Path, Record, str]:
    """A result's study folder, the record of the job that made it, and its name in that job."""
    root = study_of(path := path.resolve())
    wanted = path.relative_to(root).as_posix() + "/"
    for job in job_ids(root):
        if record := read_record_if_sound(root, job):
            for name, output in record["outputs"].items():
                if wanted.startswith(output["path"] + "/"):
                    return root, record, name
    raise UserError(f"no sound record in {root} names {wanted[:-1]}")
