"""A point of a search or sweep: values for a model's options, or for ``training.*`` keys."""

import copy
from typing import Any


def at_point(settings: dict[str, Any], point: dict[str, Any]) -> dict[str, Any]:
    """A job's settings with the point's values."""
    changed = copy.deepcopy(settings)
    for key, value in point.items():
        trains = key.startswith("training.")
        section = changed["training"] if trains else changed["model"]["options"]
        section[key.removeprefix("training.")] = value
    return changed
