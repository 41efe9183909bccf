"""The trained models that come with the package. ``make ship`` copies them here."""

from pathlib import Path

from echolevel.errors import UserError


def names() -> list[str]:
    return sorted(file.parent.name for file in Path(__file__).parent.glob("*/settings.json"))


def model_folder(given: Path) -> Path:
    """What ``--model`` means: a model's folder, or else the name of a shipped model."""
    if str(given) in names() and not (given / "settings.json").exists():
        return Path(__file__).parent / given
    if not given.exists():
        known = ", ".join(names())
        raise UserError(f"there is no folder {given}, and the shipped models are {known}")
    return given
