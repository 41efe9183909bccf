"""Reading config.yaml, and laying a study's and the command line's overrides over it."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from echolevel.config.fields import Name, nearest
from echolevel.config.schema import Study
from echolevel.errors import UserError

Tree = dict[str, Any]
T = TypeVar("T", bound=BaseModel)

NAMED = ("datasets", "models", "variants", "studies", "grid", "factors")  # where null removes
FREE = ("options", "around", "grid", "factors")  # where no schema says what type a value has
RESERVED = {"published", "all", "audit", "publish", "crate", "analyses", "claims", "page"}


def _yaml() -> YAML:
    # YAML 1.2, in which 1e-4 is a number, and a repeated key is an error.
    return YAML(typ="safe", pure=True)


def merge(base: Tree, changes: Mapping[str, Any], section: str = "") -> Tree:
    merged = copy.deepcopy(base)
    for key, value in changes.items():
        if value is None and section in NAMED:
            merged.pop(key, None)
        elif isinstance(value, Mapping):
            inner = merged.get(key)
            merged[key] = merge(inner if isinstance(inner, dict) else {}, value, key)
        else:
            merged[key] = value
    return merged


def _typed(value: Any, free: bool = False) -> Any:
    """Snakemake hands over nested ``--config`` values as text."""
    if isinstance(value, Mapping):
        return {key: _typed(inner, free or key in FREE) for key, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner, free) for inner in value]
    if value in ("null", "None", ""):
        return None
    if free and isinstance(value, str) and value.lstrip("+-.").replace(".", "")[:1].isalnum():
        parsed = _yaml().load(value) if ":" not in value else value
        return parsed if isinstance(parsed, int | float) else value
    return value


def validate(schema: type[T], values: Any, where: str) -> T:
    """Check ``values``, and name each fault by its key's whole path."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise UserError("\n".join(_describe(fault, where) for fault in error.errors())) from None


def _describe(fault: Any, where: str) -> str:
    path = ".".join(str(part) for part in (where, *fault["loc"]) if part not in ("", "[key]"))
    text, given = fault["msg"].removeprefix("Value error, "), fault["input"]
    if fault["type"] == "model_type":
        text = "must hold keys and values"
    if fault["type"] == "literal_error":
        valid = fault["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"{path}: {given!r} is not one of {', '.join(valid)}; {nearest(given, valid)}"
    shown = "" if isinstance(given, dict) else f" (it is {given!r})"
    return f"{path}: {text}{shown}".removeprefix(": ")


class Configuration:
    """Every study of one config.yaml. ``overrides`` come from the command line and win."""

    def __init__(self, path: Path, overrides: Mapping[str, Any] | None = None) -> None:
        try:
            tree = _yaml().load(path.read_bytes())
        except FileNotFoundError:
            raise UserError(f"there is no {path}; `echolevel init` writes one") from None
        except YAMLError as error:
            advice = "Write a path with backslashes in single quotes. " * ("escape" in str(error))
            raise UserError(f"{path} is not valid YAML. {advice}{error}") from None
        if not isinstance(tree, dict):
            raise UserError(f"{path} must hold keys and values")
        for section in ("datasets", "models", "studies"):
            if isinstance(entries := tree.get(section), dict):
                tree[section] = {str(k): {} if v is None else v for k, v in entries.items()}
        self.changes = _typed(overrides or {})
        top = {
            key: self.changes.pop(key) for key in {"study", "publish", "studies"} & {*self.changes}
        }
        self.base = merge(tree, top)
        self.default = str(self.base.pop("study", "thesis"))
        self.publish = str(self.base.pop("publish", self.default))
        self.entries = self.base.pop("studies", None) or {self.default: {}}
        if not isinstance(self.entries, dict):
            raise UserError("studies: must hold one entry for each study")
        for key in [*self.base, *self.changes]:
            valid = [*Study.model_fields, "study", "studies", "publish"]
            if key not in valid:
                raise UserError(f"unknown key {key!r}; {nearest(key, valid)}")
        self._require("study", self.default)
        self._require("publish", self.publish)
        self.studies = {name: self._study(name) for name in self.entries}

    def _require(self, key: str, name: str) -> None:
        if name not in self.entries:
            raise UserError(f"{key}: there is no study {name!r}; {nearest(name, self.entries)}")

    def _tree(self, name: str, seen: tuple[str, ...] = ()) -> Tree:
        if not isinstance(entry := self.entries[name], dict):
            raise UserError(f"studies.{name}: must hold keys and values")
        changes = dict(entry)
        if (parent := changes.pop("extends", None)) is None:
            return merge(self.base, changes)
        self._require(f"studies.{name}.extends", str(parent))
        if parent in seen:
            raise UserError(f"studies.{name}.extends: the studies extend each other in a circle")
        return merge(self._tree(str(parent), (*seen, name)), changes)

    def _study(self, name: str) -> Study:
        try:
            TypeAdapter(Name).validate_python(name)
            if name in RESERVED:
                raise UserError("that name is taken by a target or folder of the workflow")
            return validate(Study, merge(self._tree(name), self.changes), "")
        except ValidationError as error:
            raise UserError(_describe(error.errors()[0], f"studies.{name}")) from None
        except UserError as error:
            raise UserError(f"in the study {name}:\n{error}") from None


def parse_overrides(pairs: list[str]) -> Tree:
    """``KEY=VALUE`` as for ``snakemake --config``, or a whole mapping in braces."""
    overrides: Tree = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals and not pair.startswith("{"):
            raise UserError(f"--config needs KEY=VALUE, not {pair!r}")
        try:
            overrides |= _yaml().load(pair) if pair.startswith("{") else {key: _yaml().load(value)}
        except YAMLError as error:
            raise UserError(f"--config {pair}: {error}") from None
    return overrides
