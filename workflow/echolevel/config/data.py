"""The keys that shape the data, and the slice of them that each data stage gets."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from echolevel.config.fields import (
    SEVERAL,
    Count,
    NonNegative,
    Number,
    Positive,
    Section,
    Share,
    SomeShare,
    Whole,
)


class Split(Section):
    train: SomeShare
    """Share of the images for training."""
    validation: SomeShare
    """Share for early stopping, searches and the choice of decoding."""
    test: SomeShare
    """Share for the reported scores."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if abs((total := self.train + self.validation + self.test) - 1) > 1e-6:
            raise ValueError(f"the three shares must add up to 1, not {total:g}")
        return self


class Augment(Section):
    variants: Count
    """Stored versions of each training image, the first unchanged. 1 turns augmentation off."""
    flip: Share
    """Chance of a flip along each axis."""
    angles: Annotated[list[Number], *SEVERAL]
    """Rotations to draw from, in degrees."""
    noise_variance: NonNegative
    """Variance of the Gaussian noise, on a grey scale of 0 to 1."""


class Solver(Section):
    steps: Annotated[Whole, Field(ge=2, le=10_000)]
    """Steps of each evolution."""
    mu: NonNegative
    """Weight of the contour's length."""
    dt: Positive
    """Time step."""
    lambda1: NonNegative
    """Weight of the fit inside the contour."""
    lambda2: NonNegative
    """Weight of the fit outside it."""
    start: Literal["checkerboard", "sine", "disk"]
    """The initial level set."""
    square: Count
    """Side of a board's squares, in pixels."""


class DownloadSettings(Section):
    name: str
    official_sha256: str | None
    #: The digest of the user's copy, where that is not known to be the official file.
    supplied_sha256: str | None


class PrepareSettings(Section):
    #: A built-in dataset's name, or "folder".
    source: str
    images: int | None
    seed: int
    size: int
    split: Split
    augment: Augment
    group_by: str | None = None
    files_sha256: str | None = None


class SolveSettings(Section):
    solver: Solver
