"""The keys of training, and the slice of them that each stage with a model gets."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_serializer

from echolevel.config.data import Solver
from echolevel.config.fields import (
    BelowOne,
    Count,
    NonNegative,
    Positive,
    Section,
    Share,
    SomeShare,
)

#: One point of a search or sweep: values for a model's options, or for ``training.*`` keys.
Point = dict[str, Any]


class Training(Section):
    epochs: Count
    """Epochs at most. Each ends with a validation."""
    batch: Count
    """Sequences side by side."""
    batches_per_epoch: Count | None
    """Batches in an epoch, whatever the dataset's size. `null`: one pass over the images."""
    bptt: Count
    """Steps between updates."""
    patience: Count | None
    """Stop after this many epochs without a better validation IoU. `null`: never."""
    optimiser: Literal["sgd", "adamw", "soap"]
    """`soap` is for small networks. Readout models ignore this key and the next seven."""
    learning_rate: Positive
    """The initial rate."""
    momentum: BelowOne
    """SGD's momentum, or AdamW's first beta."""
    weight_decay: NonNegative
    """Added to SGD's gradient; decoupled in AdamW."""
    schedule: Literal["steps", "cosine", "constant"]
    """`steps` divides the rate by 10 after every fifth of the epochs."""
    clip: Positive | None
    """Largest gradient norm. `null`: no clipping."""
    norm_batches: Count | None
    """Batches after which BatchNorm's statistics are fixed. `null`: never."""
    closed_loop: Share
    """Share of the sequences in which the model is fed its own masks."""
    augmented: bool
    """Whether to draw from the augmented variants."""
    share: SomeShare
    """Share of the training images to use."""
    validation_images: Count | None
    """Validation images used after each epoch. `null`: all."""


class ModelSpec(BaseModel):
    """A built-in model's class or a user's file, with every option filled in."""

    model_config = ConfigDict(serialize_by_alias=True, defer_build=True)

    path: str | None = Field(None, alias="class")
    file: str | None = None
    options: dict[str, Any]
    memory: bool = True

    @model_serializer(mode="wrap")
    def _class_or_file(self, serialise: Any) -> dict[str, Any]:
        return {key: value for key, value in serialise(self).items() if value is not None}


class FitSettings(Section):
    """A model, and how it is trained."""

    model: ModelSpec
    training: Training


class TrialSettings(FitSettings):
    seed: int
    purpose: Literal["search", "sweep"]
    points: list[Point]


class TrainSettings(FitSettings):
    seed: int
    decodings: list[str]


class ScoreSettings(Section):
    seed: int


class LayerSettings(Section):
    size: int
    models: dict[str, ModelSpec]


class Outcome(Section):
    """How one training went."""

    status: Literal["ok", "collapsed", "diverged"]
    train_images: int
    epochs_run: int
    best_epoch: int
    updates: int


class SearchResult(Section):
    points: int
    winner: Point


class SavedSettings(Outcome, FitSettings):
    """A trained model's settings.json."""

    format: int
    seed: int
    search: SearchResult
    #: Each decoding's roll-out IoU on validation, and the name of the best.
    decodings: dict[str, float]
    decoding: str
    informed: bool
    parameters: int
    #: The images' side, the statistics that z-score them, and the solver that made the labels.
    size: int
    mean: float
    std: float
    solver: Solver
