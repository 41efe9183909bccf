"""The keys of one dataset, and the slice of them that its masks are read with."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from echolevel.config.fields import (
    Section,
    Whole,
)


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"must be 'folder' or a regular expression ({error})") from error
    return text


class Dataset(Section):
    images: Annotated[Whole, Field(ge=3)] | None = None
    """Use a seeded sample of this many images, balanced over CIFAR's classes. Default: all."""
    folder: str | None = None
    """A folder of your own images. Without it, the name must be that of a built-in dataset."""
    masks: str | None = None
    """A folder of human masks, named as their images are."""
    group_by: Annotated[str, AfterValidator(_pattern)] | None = None
    """What must stay on one side of the split: `folder`, or a regular expression on the name."""


class MaskSettings(Section):
    files_sha256: str | None = None
