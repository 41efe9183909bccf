"""The keys of a study. The text under each one is its entry in docs/configuration.md."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from echolevel.config.fields import (
    SEVERAL,
    BelowOne,
    Count,
    Name,
    NonNegative,
    Number,
    Positive,
    Section,
    Seed,
    Share,
    SomeShare,
    Whole,
)

Values = Annotated[list[Any], *SEVERAL]


def _decoding(text: str) -> str:
    if not re.fullmatch(r"threshold|sample|accumulate:\d*\.?\d+", text):
        raise ValueError("must be threshold, sample, or accumulate:X with a number X")
    return text


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"must be 'folder' or a regular expression ({error})") from error
    return text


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


class Dataset(Section):
    images: Annotated[Whole, Field(ge=3)] | None = None
    """Use a seeded sample of this many images, balanced over CIFAR's classes. Default: all."""
    folder: str | None = None
    """A folder of your own images. Without it, the name must be that of a built-in dataset."""
    masks: str | None = None
    """A folder of human masks, named as their images are."""
    group_by: Annotated[str, AfterValidator(_pattern)] | None = None
    """What must stay on one side of the split: `folder`, or a regular expression on the name."""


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


class Search(Section):
    grid: Annotated[dict[str, Values], Field(min_length=1)]
    """Values for any of the model's options, or for `training.KEY`. All combinations are tried."""
    training: dict[str, Any] = {}
    """Training keys that differ during the search."""


class Variant(Section):
    options: dict[str, Any] = {}
    """The model's own options."""
    training: dict[str, Any] = {}
    """Training keys that differ from the study's."""
    memory: bool = True
    """`false` resets the state at every step."""


class Model(Variant):
    kind: str | None = None
    """The built-in model, where it is not the entry's name."""
    file: str | None = None
    """A Python file with your own model."""
    search: Search | None = None
    """A search on the validation split, whose winner is trained and tested."""
    threads: Count | None = None
    """CPU threads for training, in place of those under `resources`."""


class Sweep(Section):
    dataset: str
    """The dataset. A study without it has no such sweep."""
    model: str
    """The model. A study without it has no such sweep."""
    around: dict[str, Any] = {}
    """Options at the centre point."""
    factors: Annotated[dict[str, Values], Field(min_length=1)]
    """Values for each option, tried one option at a time."""
    training: dict[str, Any] = {}
    """Training keys that differ during the sweep."""


class Ablations(Section):
    dataset: str
    """The dataset. A study without it has no ablations."""
    model: str
    """The model that is varied."""
    variants: dict[Name, Variant]
    """By name: the `options`, `training` and `memory` that differ from the model's."""


class Need(Section):
    mem_mb: Count
    """Memory at the first attempt. The nth attempt asks for n times as much."""
    runtime: Count
    """Minutes at the first attempt, likewise."""
    threads: Count
    """CPU threads."""


class Resources(Section):
    prepare_images: Need
    solve_sequences: Need
    try_points: Need
    train_model: Need
    evaluate_model: Need
    score_baselines: Need
    trace_layers: Need


class Study(Section):
    about: str
    """A few words on the study's scale, printed with every table and figure."""
    numbered: bool
    """Whether tables and figures carry the thesis's numbers."""
    archives: str | None
    """A folder with local copies of the archives. Any that it lacks is downloaded."""
    device: Literal["cpu", "cuda", "auto"]
    """`cuda` asks Slurm for a GPU and fails without one. `auto` uses one if it is there."""
    checkpoint_seconds: NonNegative
    """Time between checkpoints. One is also written on SIGTERM."""
    points_per_job: Count
    """Points of a search or sweep that share a job."""
    data_seed: Seed
    """Seed of the sample, the split, the augmentation and so of the example images."""
    seeds: Annotated[list[Seed], *SEVERAL]
    """Each model is trained once with each. Searches and sweeps use the first."""
    size: Annotated[Whole, Field(ge=16, le=512)]
    """Side of the images in pixels. The thesis's five models and `esn` need 48 to 128."""
    width: Annotated[Whole, Field(ge=8)]
    """Default for the options `units` and `dense` of the thesis's models and `esn`."""
    decodings: Annotated[list[Annotated[str, AfterValidator(_decoding)]], *SEVERAL]
    """Ways to turn logits into a roll-out's next mask. Each model takes its best on validation."""
    only_datasets: Annotated[list[str], *SEVERAL] | None = None
    """Leave out the other datasets."""
    only_models: Annotated[list[str], *SEVERAL] | None = None
    """Leave out the other models."""
    split: Split
    augment: Augment
    solver: Solver
    datasets: Annotated[dict[Name, Dataset], Field(min_length=1)]
    training: Training
    models: Annotated[dict[Name, Model], Field(min_length=1)]
    sweep: Sweep | None
    topologies: Sweep | None
    ablations: Ablations | None
    resources: Resources
