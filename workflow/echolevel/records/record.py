"""Provenance records on disk. docs/provenance.md describes their fields."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from echolevel.errors import UserError
from echolevel.files import check_format, write_json, write_text
from echolevel.records.digests import value_digest
from echolevel.records.job import fingerprint, job_key, record_path

FORMAT = 2
#: The folder of a published study that lists the code's files, once for all jobs that share them.
SHARED_CODE = "code"


class DamagedRecord(UserError):
    pass


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class File(Part):
    sha256: str
    bytes: int


class Output(File):
    path: str
    files: dict[str, File] | None = None  # of a store

    def stored_files(self) -> dict[str, File]:
        """Each file of this output, by its path in the study."""
        if self.files is None:
            return {self.path: self}
        return {f"{self.path}/{name}": file for name, file in self.files.items()}


class Input(Part):
    path: str
    job: str
    sha256: str


class CodeDigests(Part):
    sha256: str
    files: dict[str, str]

    @classmethod
    def of(cls, files: dict[str, str]) -> "CodeDigests":
        return cls(sha256=value_digest(files), files=files)


class Git(Part):
    commit: str | None = None
    dirty: bool | None = None


class Acceptance(Part):
    """``snakemake --touch`` declared the result good for this code, which did not make it."""

    code: CodeDigests
    date: str
    git: Git


class Record(Part):
    format: int = FORMAT
    study: str
    job: str
    rule: str
    module: str
    settings: dict[str, Any]
    seed: int | None
    key: str
    code: CodeDigests
    inputs: dict[str, Input]
    outputs: dict[str, Output]
    cells: dict[str, dict[str, list[int]]]
    packages: dict[str, str]
    device: str
    threads: int
    slurm_job_id: str | None
    started: str
    wall_seconds: float
    import_seconds: float
    hashing_seconds: float
    peak_memory_mb: int
    git: Git = Git()
    accepted: Acceptance | None = None
    #: The study and job that computed the result, if it was copied from another.
    reused_from: str | None = None
    #: The outputs that did not come with the copy, such as the weights of a published model.
    absent: list[str] = []
    digest: str = ""

    @property
    def valid_code(self) -> dict[str, str]:
        """The code that the result stands for."""
        return (self.accepted.code if self.accepted else self.code).files

    @property
    def fingerprint(self) -> str:
        key = job_key(self.module, self.settings, self.valid_code)
        return fingerprint(key, {name: entry.sha256 for name, entry in self.inputs.items()})

    def made(self) -> dict[str, str]:
        """The digest of everything that the job made, this record included, by path."""
        outputs = {output.path: output.sha256 for output in self.outputs.values()}
        return outputs | {record_path(self.job): self.digest}


def _a_line_each(fields: dict[str, Any]) -> str:
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def record_text(record: Record) -> str:
    """JSON with a line for each field. Also sets the record's own digest."""
    record.format = FORMAT
    fields = record.model_dump(exclude={"digest"})
    record.digest = fields["digest"] = value_digest(fields)
    return _a_line_each(fields)


def copy_sharing_code(root: Path, target: Path, job_id: str) -> None:
    """Copy a record to another study folder, with its code's files listed in SHARED_CODE."""
    fields = json.loads((root / record_path(job_id)).read_bytes())
    code = fields["code"]
    files, listing = code.pop("files"), target / SHARED_CODE / f"{code['sha256']}.json"
    if not listing.exists():
        write_json(listing, files)
    write_text(target / record_path(job_id), _a_line_each(fields))


def load_record(path: Path, shared_code: Path | None = None) -> Record:
    try:
        fields = json.loads(path.read_bytes())
        if shared_code and fields.get("code", {}).keys() == {"sha256"}:
            listing = shared_code / f"{fields['code']['sha256']}.json"
            fields["code"]["files"] = json.loads(listing.read_bytes())
        content = {key: value for key, value in fields.items() if key != "digest"}
    except (FileNotFoundError, NotADirectoryError) as error:
        raise DamagedRecord(f"the record {error.filename} is missing") from None
    except (ValueError, AttributeError):
        raise DamagedRecord(f"the record {path} is damaged") from None
    if fields.get("digest") != value_digest(content):
        raise DamagedRecord(f"the record {path} was edited")
    check_format(fields.get("format"), FORMAT, path)
    try:
        return Record.model_validate(fields)
    except ValidationError:
        raise DamagedRecord(f"the record {path} is damaged") from None


def load_record_if_sound(path: Path) -> Record | None:
    try:
        return load_record(path)
    except DamagedRecord:
        return None


def write_record(root: Path, record: Record) -> None:
    write_text(root / record_path(record.job), record_text(record))


def read_record(root: Path, job_id: str) -> Record:
    record = load_record(path := root / record_path(job_id), root / SHARED_CODE)
    if record.job != job_id:
        raise DamagedRecord(f"the record {path} is that of another job")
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


def require_study(root: Path) -> None:
    if not job_ids(root):
        raise UserError(f"{root} is not a study's results: it has no provenance records")


def record_of(path: Path) -> tuple[Path, Record, str]:
    """A result's study folder, the record of the job that made it, and its name in that job."""
    path = path.resolve()
    root = next((folder for folder in path.parents if (folder / "provenance").is_dir()), None)
    if root is None:
        raise UserError(f"{path} is not in a results folder: none above it has provenance records")
    wanted = path.relative_to(root).as_posix() + "/"
    for job in job_ids(root):
        if record := read_record_if_sound(root, job):
            for name, output in record.outputs.items():
                if wanted.startswith(output.path + "/"):
                    return root, record, name
    raise UserError(f"no sound record in {root} names {wanted[:-1]}")
