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
    order: Literal["random", "file"] = "random"
    """`file` deals the images in the order of their names, as the thesis's code does."""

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
    angles: Annotated[list[Number], Field(max_length=255), *SEVERAL]
    """Rotations to draw from, in degrees."""
    noise_variance: NonNegative
    """Variance of the Gaussian noise, on a grey scale of 0 to 1."""
    rotate: Share = 1
    """Chance of a rotation."""
    after_solver: bool = False
    """Flip and rotate an image's finished masks with it, instead of solving each variant."""


class SolverInput(Section):
    """The part of `solver` that the prepare stage needs."""

    own_size: bool = False
    """Solve each image at its own size, on its unstretched grey, and resize the masks to `size`."""


class Solver(SolverInput):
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
    start: Literal["checkerboard", "sine", "disk", "lattice"]
    """The initial level set. `lattice` is the thesis's code's: 5x5 squares at a pitch of 8."""
    square: Count
    """Side of a board's squares, in pixels."""
    scheme: Literal["semi_implicit", "explicit"] = "semi_implicit"
    """`semi_implicit` is the update in the thesis's text, and `explicit` the one in its code."""


def check_own_size(solver: SolverInput, augment: Augment) -> None:
    if solver.own_size and augment.variants > 1 and not augment.after_solver:
        raise ValueError(
            "solver.own_size solves only the original images, so it needs "
            "augment.after_solver: true, or augment.variants: 1"
        )


class DownloadSettings(Section):
    name: str
    official_sha256: str | None
    #: The digest of the user's copy, where that is not known to be the official file.
    supplied_sha256: str | None


class SourceSettings(Section):
    #: A built-in dataset's name, or "folder".
    source: str
    images: int | None
    seed: int
    group_by: str | None = None
    files_sha256: str | None = None


class PrepareSettings(SourceSettings):
    size: int
    split: Split
    augment: Augment
    solver: SolverInput = Field(default_factory=SolverInput)


class TransferImageSettings(SourceSettings):
    size: int
    test_images: int
    #: Whether to take images from outside the dataset's sample, not from its test split.
    unseen: bool


class SolveSettings(Section):
    solver: Solver
