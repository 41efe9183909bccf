"""publish.json, which lists every published file."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from echolevel.errors import UserError
from echolevel.files import check_format, read_json

MANIFEST, FORMAT = "publish.json", 1


class Manifest(BaseModel):
    format: int = FORMAT
    study: str
    #: The published folders that hold a study's records.
    folders: list[str]
    #: The SHA-256 of each file.
    files: dict[str, str]


def read_manifest(root: Path) -> Manifest:
    fields = read_json(path := root / MANIFEST)
    if isinstance(fields, dict) and "format" in fields:
        check_format(fields["format"], FORMAT, path)
    try:
        return Manifest.model_validate(fields)
    except ValidationError:
        raise UserError(f"{path} is damaged: it lacks the list of the published files") from None
