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

NAMED = (
    "datasets",
    "models",
    "variants",
    "studies",
    "grid",
    "factors",
    "sizes",
)  # where null removes
FREE = ("options", "around", "grid", "factors")  # where no schema says what type a value has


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


def read_yaml(path: Path) -> Tree:
    try:
        tree = _yaml().load(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"there is no {path}; `echolevel init` writes one") from None
    except YAMLError as error:
        advice = "Write a path with backslashes in single quotes. " * ("escape" in str(error))
        raise UserError(f"{path} is not valid YAML. {advice}{error}") from None
    if not isinstance(tree, dict):
        raise UserError(f"{path} must hold keys and values")
    return tree


def is_whole(tree: Mapping[str, Any]) -> bool:
    """Whether these are a project's settings, as in config.yaml, and not changes to them."""
    required = [key for key, field in Study.model_fields.items() if field.is_required()]
    return "studies" in tree and sum(key in tree for key in required) > len(required) / 2


class Configuration:
    """Every study of one config.yaml. ``overrides`` come from the command line and win.

    Relative paths in the settings start at ``folder``.
    """

    def __init__(
        self, tree: Tree, folder: Path, overrides: Mapping[str, Any] | None = None
    ) -> None:
        self.folder, tree = folder, dict(tree)
        for section in ("datasets", "models", "studies"):
            if isinstance(entries := tree.get(section), dict):
                tree[section] = {str(k): {} if v is None else v for k, v in entries.items()}
        self.changes = _typed(overrides or {})
        #: Studies of which just one dataset is wanted, whatever ``only_datasets`` says.
        self.narrowed: dict[str, str] = {}
        top = {
            key: self.changes.pop(key) for key in {"study", "publish", "studies"} & {*self.changes}
        }
        self.base = merge(tree, top)
        self.default = str(self.base.pop("study", "thesis"))
        self.publish = str(self.base.pop("publish", self.default))
        self.entries: Tree = self.base.pop("studies", None) or {self.default: {}}
        if not isinstance(self.entries, dict):
            raise UserError("studies: must hold one entry for each study")
        for key in [*self.base, *self.changes]:
            valid = [*Study.model_fields, "study", "studies", "publish"]
            if key not in valid:
                raise UserError(f"unknown key {key!r}; {nearest(key, valid)}")
        for name in self.entries:
            try:
                TypeAdapter(Name).validate_python(name)
            except ValidationError as error:
                raise UserError(_describe(error.errors()[0], f"studies.{name}")) from None
        self._require("study", self.default)
        self._require("publish", self.publish)

    @classmethod
    def read(cls, path: Path, overrides: Mapping[str, Any] | None = None) -> "Configuration":
        return cls(read_yaml(path), path.parent, overrides)

    def _require(self, key: str, name: str) -> None:
        if name not in self.entries:
            raise UserError(f"{key}: there is no study {name!r}; {nearest(name, self.entries)}")

    def lineage(self, name: str) -> list[str]:
        """The study, the one that it extends, and so on."""
        self._require("study", name)
        names = [name]
        while True:
            if not isinstance(entry := self.entries[names[-1]], dict):
                raise UserError(f"studies.{names[-1]}: must hold keys and values")
            if (parent := entry.get("extends")) is None:
                return names
            self._require(where := f"studies.{names[-1]}.extends", str(parent))
            if str(parent) in names:
                raise UserError(f"{where}: the studies extend each other in a circle")
            names.append(str(parent))

    def study(self, name: str) -> Study:
        """A study is checked only when it is asked for, so a fault is reported under its name."""
        tree = self.base
        for ancestor in reversed(self.lineage(name)):
            tree = merge(tree, {k: v for k, v in self.entries[ancestor].items() if k != "extends"})
        tree = merge(tree, self.changes)
        if name in self.narrowed:
            tree = tree | {"only_datasets": [self.narrowed[name]], "only_models": None}
        return validate(Study, tree, "")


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
