"""The keys of training, and the slice of them that each stage with a model gets."""

import math
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_serializer, model_validator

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
from echolevel.config.options import OPTIONS, CodedOptions, FrameOptions

#: One point of a search or sweep: values for a model's options, or for ``training.*`` keys.
Point = dict[str, Any]


class Target(Section):
    target_frame: Count | None = None
    """Predict only this frame of each sequence, as the author's code does. `null`: every frame."""
    input_frames: Count = 79
    """With `target_frame`: how many of the frames before it go in."""

    @model_validator(mode="after")
    def _frames_exist(self) -> Self:
        if self.target_frame is not None and self.input_frames > self.target_frame:
            raise ValueError(
                f"input_frames is {self.input_frames}, but only {self.target_frame} frames come "
                "before target_frame"
            )
        return self


class Training(Target):
    epochs: Count
    """Epochs at most. Each ends with a validation."""
    batch: Count
    """Sequences or windows side by side."""
    batches_per_epoch: Count | None
    """An epoch has the frames of this many batches of whole sequences. `null`: one pass."""
    bptt: Count
    """Steps between updates, and the length of a window."""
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
    """Batches of whole sequences after which BatchNorm's statistics are fixed. `null`: never."""
    closed_loop: Share
    """Share of the sequences in which the model is fed its own masks."""
    augmented: bool
    """Whether to draw from the augmented variants."""
    share: SomeShare
    """Share of the training images to use."""
    validation_images: Count | None
    """Validation images used after each epoch. `null`: all."""
    sampling: Literal["auto", "windows", "sequences"] = "auto"
    """Shuffled `windows`, or whole `sequences`. `auto`: windows for the thesis's five only."""
    equal_passes: bool = False
    """Multiply `batches_per_epoch` by `share`, so that fewer images get no more passes."""
    loss: Literal["cross_entropy", "absolute_error"] = "cross_entropy"
    """Eq 49, or the loss of the author's code: 16.1 times the mean absolute error."""

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if self.target_frame is not None and self.closed_loop:
            raise ValueError("closed_loop needs a prediction at every step, so no target_frame")
        return self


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

    @model_validator(mode="after")
    def _model_suits_task(self) -> Self:
        options, training = OPTIONS.get(str(self.model.path), Section), self.training
        if issubclass(options, CodedOptions) and training.target_frame is None:
            raise ValueError("a coded_ model predicts one frame, so it needs training.target_frame")
        frames = self.model.options.get("frames", math.inf)
        if issubclass(options, FrameOptions) and frames < training.input_frames:
            raise ValueError(
                f"the option frames is {frames}, fewer than training.input_frames, "
                f"which is {training.input_frames}"
            )
        return self


class TrialSettings(FitSettings):
    seed: int
    purpose: Literal["search", "sweep"]
    points: list[Point]


class TrainSettings(FitSettings):
    seed: int
    decodings: list[str]


class ScoreSettings(Target):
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
    #: Passes over the training frames. Releases up to 0.3.0 did not count them.
    passes: float | None = None


class SearchResult(Section):
    points: int
    winner: Point


class SavedSettings(Outcome, FitSettings):
    """A trained model's settings.json."""

    format: int
    seed: int
    search: SearchResult
    #: Each decoding's roll-out IoU on validation, if the model rolls out, and the best's name.
    decodings: dict[str, float]
    decoding: str
    #: The decoding that did best ten steps ahead. Without one, ``decoding`` serves there too.
    ahead_decoding: str | None = None
    informed: bool
    parameters: int
    #: The images' side, the statistics that z-score them, and the solver that made the labels.
    size: int
    mean: float
    std: float
    solver: Solver
