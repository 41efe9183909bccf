"""Turning a study's model entries into the exact settings that a training job gets."""

import ast
import itertools
from dataclasses import dataclass, replace
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from echolevel.config.fields import nearest
from echolevel.config.load import Tree, merge, validate
from echolevel.config.options import BASELINES, KINDS
from echolevel.config.schema import Model, Study, Sweep, Training
from echolevel.errors import UserError
from echolevel.training.points import at_point


@dataclass
class Recipe:
    """One model of a study, or a variant of one."""

    where: str  # the key under which faults are reported
    kind: str | None  # None for a user's model
    settings: Tree  # "model" and "training", every default filled in
    source: str | None = None  # the text of a user's file

    @property
    def thesis(self) -> bool:
        return self.kind is not None and KINDS[self.kind].thesis

    def changed(self, where: str, changes: Tree) -> "Recipe":
        """With other ``options``, ``training`` or ``memory``, checked."""
        model = {key: changes[key] for key in ("options", "memory") if key in changes}
        settings = merge(self.settings, {"model": model, "training": changes.get("training", {})})
        return replace(self, where=where, settings=settings)._checked()

    def _checked(self) -> "Recipe":
        spec = self.settings["model"]
        training = validate(Training, self.settings["training"], f"{self.where}.training")
        self.settings["training"] = training.model_dump()
        if self.kind is not None:
            schema = KINDS[self.kind].options
            spec["options"] = validate(
                schema, spec["options"], f"{self.where}.options"
            ).model_dump()
        elif self.source is not None:
            _check_own(self.where, spec["file"], self.source, spec["options"])
        if not spec["memory"] and self.kind in ("esn", "local_esn"):
            raise UserError(f"{self.where}.memory: {self.kind} fits itself, and keeps its state")
        return self

    def point(self, where: str, values: Tree) -> Tree:
        """A search point with its values checked, and in their proper types."""
        moved = replace(self, where=where, settings=at_point(self.settings, values))
        known = moved._checked().as_point()
        return {key: known[key] for key in values}

    def as_point(self) -> Tree:
        """Every value that a point can set, under the key that sets it."""
        training = {f"training.{key}": value for key, value in self.settings["training"].items()}
        return training | self.settings["model"]["options"]

    def grid(self, where: str, grid: dict[str, list[Any]]) -> list[Tree]:
        combinations = itertools.product(*grid.values())
        return [self.point(where, dict(zip(grid, values, strict=True))) for values in combinations]


def recipe(study: Study, name: str, entry: Model, root: Path) -> Recipe:
    where = f"models.{name}"
    if name in BASELINES or name == "solver":
        raise UserError(f"{where}: that name is taken by a row that the tables already have")
    kind, source, options = None, None, {}
    if entry.file is not None:
        if entry.kind is not None:
            raise UserError(f"{where}: give either kind or file, not both")
        path = root / Path(entry.file).expanduser()
        try:
            source = decode_source(path.read_bytes())
        except (OSError, SyntaxError, UnicodeDecodeError) as error:
            raise UserError(f"{where}.file: cannot read {entry.file} ({error})") from None
        spec: Tree = {"file": path.name}
    else:
        if (kind := entry.kind or name) not in KINDS:
            raise UserError(
                f"{where}: there is no built-in model {kind!r}; {nearest(kind, KINDS)}. "
                "Your own model needs the key file."
            )
        sizes, schema = KINDS[kind].sizes, KINDS[kind].options
        if sizes and study.size not in sizes:
            free = ", ".join(key for key, other in KINDS.items() if other.sizes is None)
            raise UserError(
                f"size: {name} cannot run at {study.size} pixels, only at {sizes[0]} to "
                f"{sizes[-1]}. Leave it out with only_models; {free} run at any size."
            )
        spec = {"class": KINDS[kind].path}
        if sizes:
            options = {key: study.width for key in ("units", "dense") if key in schema.model_fields}
    spec |= {"options": options, "memory": True}
    base = Recipe(where, kind, {"model": spec, "training": study.training.model_dump()}, source)
    return base.changed(where, entry.model_dump())


def sweep_points(base: Recipe, where: str, sweep: Sweep) -> tuple[Recipe, dict[str, list[Tree]]]:
    """The recipe at the sweep's centre, and each factor's points. A point sets every factor."""
    centre = base.changed(where, {"options": sweep.around, "training": sweep.training})
    values = centre.as_point()
    middle = {key: values[key] for key in sweep.factors if key in values}
    return centre, {
        key: [centre.point(f"{where}.factors", middle | {key: value}) for value in choices]
        for key, choices in sweep.factors.items()
    }


def _check_own(where: str, file: str, source: str, options: Tree) -> None:
    """Compare the options with the constructors in a user's file, without running it."""
    try:
        tree = ast.parse(source, file)
    except SyntaxError as error:
        raise UserError(f"{where}.file: {file}, line {error.lineno}: {error.msg}") from None
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    if not classes:
        raise UserError(f"{where}.file: {file} defines no class")
    signatures = [
        method.args
        for node in classes
        if any(ast.unparse(base).endswith("Model") for base in node.bases)
        for method in node.body
        if isinstance(method, ast.FunctionDef) and method.name == "__init__"
    ]
    if len(signatures) == 1 and signatures[0].kwarg is None:
        names = [argument.arg for argument in signatures[0].args[1:] + signatures[0].kwonlyargs]
        if "size" not in names:
            raise UserError(f"{where}.file: the constructor in {file} must take the argument size")
        names.remove("size")
        for key in options:
            if key not in names:
                raise UserError(f"{where}.options: unknown key {key!r}; {nearest(key, names)}")
