"""Applying one point of a search or sweep to a model's settings."""

from typing import Any, TypeVar

from echolevel.config.training import FitSettings, Point

Settings = TypeVar("Settings", bound=FitSettings)


def as_changes(point: Point) -> dict[str, dict[str, Any]]:
    """The point's values, sorted into ``options`` and ``training``."""
    changes: dict[str, dict[str, Any]] = {"options": {}, "training": {}}
    for key, value in point.items():
        section = "training" if key.startswith("training.") else "options"
        changes[section][key.removeprefix("training.")] = value
    return changes


def at_point(settings: Settings, point: Point) -> Settings:
    """The settings with the point's values, which were checked when the study was planned."""
    changes = as_changes(point)
    options = settings.model.options | changes["options"]
    return settings.model_copy(
        update={
            "model": settings.model.model_copy(update={"options": options}),
            "training": settings.training.model_copy(update=changes["training"]),
        }
    )
