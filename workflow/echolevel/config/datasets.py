"""The keys of one dataset, and the slice of them that its masks are read with."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from echolevel.config.fields import Section, Whole


def _expression(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"must be 'folder' or a regular expression ({error})") from error
    return text


def _file_pattern(text: str) -> str:
    rest = re.sub(r"\{[A-Za-z]\w*\}", "*", text, flags=re.ASCII)
    if "*" not in rest or "{" in rest or "}" in rest:
        raise ValueError("must hold * or a wildcard such as {name}, as in '*_mask.png'")
    return text


def label_range(label: int | str) -> tuple[int, int]:
    """The first and last value of a label such as 3 or "128-255"."""
    match = re.fullmatch(r"(-?\d+)(?: ?- ?(\d+))?", str(label))
    if match is None or int(match[1]) > int(match[2] or match[1]):
        raise ValueError(
            f"{label!r} is not a whole number, a range such as 128-255 or a colour "
            "such as '#ff0000'"
        )
    return int(match[1]), int(match[2] or match[1])


def _labels(given: Any) -> list[int | str]:
    items = given.split(",") if isinstance(given, str) else given
    labels: list[int | str] = []
    for item in items if isinstance(items, list) else [items]:
        label = str(item).strip()
        if re.fullmatch("#[0-9a-fA-F]{6}", label):
            labels.append(label)
        else:
            first, last = label_range(label)
            labels.append(first if first == last else label)
    return labels


def _channel(given: Any) -> int | str:
    if given in ("red", "green", "blue"):
        return given
    if not str(given).isdecimal() or int(given) < 1:
        raise ValueError(f"must be red, green, blue or a number from 1, not {given!r}")
    return int(given)


Labels = Annotated[list[int | str], BeforeValidator(_labels)]
FilePattern = Annotated[str, AfterValidator(_file_pattern)]


class MaskKeys(Section):
    mask_labels: Annotated[Labels, Field(min_length=1)] | None = None
    """The masks' values that are object: numbers, ranges such as `128-255`, or colours such as
    `'#ff0000'`. Default: all but the ground."""
    mask_channel: Annotated[int | str, BeforeValidator(_channel)] | None = None
    """Read only this channel of the masks: `red`, `green`, `blue` or a number from 1."""
    mask_void: Labels | None = None
    """The masks' values that count for neither side. Default: a palette's index 255."""
    several_masks: Literal["union", "majority"] | None = None
    """How an image's masks are joined: `union` for a file per object, `majority` for a file per
    person. Default: an image has one mask at most."""


class _Files(Section):
    images: Annotated[Whole, Field(ge=3)] | None = None
    """Use a seeded sample of this many images, balanced over CIFAR's classes. Default: all."""
    folder: str | None = None
    """A folder of your own images. Without it, the name must be that of a built-in dataset."""
    masks: str | None = None
    """A folder of human masks. With `mask_pattern`, the default is `folder`."""
    image_pattern: FilePattern | None = None
    """Which files are the images, such as `'*.bmp'`. Default: every picture that is not a mask."""
    mask_pattern: FilePattern | None = None
    """Which files are the masks, such as `'*_mask.png'`. Default: named as their images are."""
    group_by: Annotated[str, AfterValidator(_expression)] | None = None
    """What must stay on one side of the split: `folder`, or a regular expression on the name."""
    sequences: bool = True
    """`false` leaves out the solver's sequences and the models that imitate them. Only the
    segmenters that learn from the dataset's masks are then made."""


class Dataset(MaskKeys, _Files):
    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.mask_pattern and not self.masks:
            self.masks = self.folder
        needs = dict.fromkeys(["image_pattern", "mask_pattern"], "folder")
        for key, needed in (needs | dict.fromkeys(MaskKeys.model_fields, "masks")).items():
            if getattr(self, key) is not None and getattr(self, needed) is None:
                raise ValueError(f"{key} has no effect without {needed}")
        return self
