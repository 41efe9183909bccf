"""Turning a study's model entries into the exact settings that a training job gets."""

import ast
import itertools
from dataclasses import dataclass, replace
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from echolevel.config.fields import nearest
from echolevel.config.grid import as_changes
from echolevel.config.load import Tree, merge, validate
from echolevel.config.options import BASELINES, KINDS
from echolevel.config.schema import Model, Study, Sweep
from echolevel.config.training import FitSettings, ModelSpec, Point, Training
from echolevel.errors import UserError


@dataclass(frozen=True)
class ModelConfig:
    """One model of a study, or a variant of one, with every default filled in."""

    kind: str | None  # None for a user's model
    settings: FitSettings
    source: str | None = None  # the text of a user's file

    @property
    def thesis(self) -> bool:
        return self.kind is not None and KINDS[self.kind].thesis

    @property
    def code(self) -> str:
        """The module of a built-in model, or the name of a user's file."""
        spec = self.settings.model
        return spec.file or str(spec.path).rpartition(".")[0]

    def changed(self, where: str, changes: Tree) -> "ModelConfig":
        """With other ``options``, ``training`` or ``memory``. Faults are named under ``where``."""
        spec = self.settings.model
        training = self.settings.training.model_dump() | changes.get("training", {})
        checked = validate(Training, training, f"{where}.training")
        options = merge(spec.options, changes.get("options", {}))
        if self.kind is not None:
            options = validate(KINDS[self.kind].options, options, f"{where}.options").model_dump()
        elif self.source is not None:
            _check_own(where, str(spec.file), self.source, options)
        memory = changes.get("memory", spec.memory)
        if not memory and self.kind in ("esn", "lsm", "evolino", "local_esn"):
            raise UserError(f"{where}.memory: {self.kind} fits itself, and keeps its state")
        spec = spec.model_copy(update={"options": options, "memory": memory})
        return replace(
            self, settings=validate(FitSettings, dict(model=spec, training=checked), where)
        )

    def point(self, where: str, values: Point) -> Point:
        """A search point with its values checked, and in their proper types."""
        known = self.changed(where, as_changes(values)).as_point()
        return {key: known[key] for key in values}

    def as_point(self) -> Point:
        """Every value that a point can set, under the key that sets it."""
        training = {f"training.{key}": value for key, value in self.settings.training}
        return training | self.settings.model.options

    def grid(self, where: str, grid: dict[str, list[Any]]) -> list[Point]:
        combinations = itertools.product(*grid.values())
        return [self.point(where, dict(zip(grid, values, strict=True))) for values in combinations]


def configure_model(study: Study, name: str, entry: Model, folder: Path) -> ModelConfig:
    """A user's file is looked for from ``folder``."""
    where = f"models.{name}"
    if name in BASELINES or name == "solver":
        raise UserError(f"{where}: that name is taken by a row that the tables already have")
    kind, source, options = None, None, {}
    if entry.file is not None:
        if entry.kind is not None:
            raise UserError(f"{where}: give either kind or file, not both")
        path = folder / Path(entry.file).expanduser()
        try:
            source = decode_source(path.read_bytes())
        except (OSError, SyntaxError, UnicodeDecodeError) as error:
            raise UserError(f"{where}.file: cannot read {entry.file} ({error})") from None
        origin = {"file": path.name}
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
        origin = {"class": KINDS[kind].path}
        if sizes:
            options = {key: study.width for key in ("units", "dense") if key in schema.model_fields}
    spec = ModelSpec.model_validate({**origin, "options": options})
    unchecked = FitSettings.model_construct(model=spec, training=study.training)
    base = ModelConfig(kind, unchecked, source)
    return base.changed(where, entry.model_dump())


def sweep_points(
    base: ModelConfig, where: str, sweep: Sweep
) -> tuple[ModelConfig, dict[str, list[Point]]]:
    """The model at the sweep's centre, and each factor's points. A point sets every factor."""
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
