"""The keys of a study. The text under each one is its entry in docs/configuration.md."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from echolevel.config.data import Augment, Solver, Split, check_own_size
from echolevel.config.datasets import Dataset
from echolevel.config.fields import (
    SEVERAL,
    WIDEST,
    Count,
    Name,
    NonNegative,
    Section,
    Seed,
    Whole,
)
from echolevel.config.fitting import Fitting
from echolevel.config.training import Training

Side = Annotated[Whole, Field(ge=16, le=512)]
MOST_POINTS = 1000
Values = Annotated[list[Any], Field(max_length=MOST_POINTS), *SEVERAL]


def _decoding(text: str) -> str:
    if not re.fullmatch(r"threshold|sample|accumulate:\d*\.?\d+", text):
        raise ValueError("must be threshold, sample, or accumulate:X with a number X")
    return text


class Search(Section):
    grid: Annotated[dict[str, Values], Field(min_length=1)]
    """Values for any of the model's options, or for `training.KEY`. All combinations are tried,
    up to 1,000."""
    training: dict[str, Any] = {}
    """Training keys that differ during the search."""

    @model_validator(mode="after")
    def _not_too_many(self) -> Self:
        if (points := math.prod(map(len, self.grid.values()))) > MOST_POINTS:
            raise ValueError(f"the grid has {points:,} points, and the limit is {MOST_POINTS:,}")
        return self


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
    repeats: Count = 1
    """How many of the study's seeds each point is trained with, at most. A verdict needs 3."""


class Ablations(Section):
    dataset: str
    """The dataset. A study without it has no ablations."""
    model: str
    """The model that is varied."""
    variants: dict[Name, Variant]
    """By name: the `options`, `training` and `memory` that differ from the model's."""


class Transfer(Section):
    dataset: str
    """The dataset that the weights were trained on. A study without it has no such table."""
    models: Annotated[list[str], *SEVERAL]
    """The models that are tested. They must run at any size."""
    images: Count
    """Test images to take from each of the study's built-in datasets, at most."""
    sizes: dict[Side, Count] = {}
    """Other sizes, each with its number of that dataset's test images."""
    unseen: list[str] = []
    """Datasets of which as many images again are taken from outside the study's sample."""


class PrintedReservoirs(Section):
    model: str
    """The model whose reservoir is given these options."""
    options: dict[str, dict[str, Any]]
    """By dataset, the options that the thesis prints."""
    training: dict[str, Any] = {}
    """Training keys that differ for the encoder that drives the test."""


class AsCoded(Section):
    split: dict[str, Any] = {}
    """Keys that differ from the study's."""
    augment: dict[str, Any] = {}
    """Likewise."""
    solver: dict[str, Any] = {}
    """Likewise."""
    training: dict[str, Any] = {}
    """Likewise. It must set `target_frame`."""
    width: int | None = None
    """In place of the study's."""
    models: Annotated[dict[Name, Model], Field(min_length=1)]
    """In place of the study's. Each is built only if the study has a model of its name."""
    sweep: Sweep | None = None
    """In place of the study's."""
    printed_reservoirs: PrintedReservoirs | None = None
    """Reservoirs that only take the echo state test."""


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
    fit_segmenter: Need = Field(default_factory=lambda: Need(mem_mb=6000, runtime=20, threads=1))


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
    seeds: Annotated[list[Seed], Field(max_length=100), *SEVERAL]
    """Each model is trained once with each, of up to 100. Searches use the first."""
    size: Side
    """Side of the images in pixels. The thesis's five models, `esn`, `lsm` and `evolino` need
    48 to 128."""
    width: Annotated[Whole, Field(ge=8, le=WIDEST)]
    """Default for the options `units` and `dense` of the thesis's models, `esn` and `lsm`, up to
    16,384."""
    decodings: Annotated[list[Annotated[str, AfterValidator(_decoding)]], *SEVERAL]
    """Ways to turn logits into a roll-out's next mask. Each model takes its best on validation."""
    only_datasets: Annotated[list[str], *SEVERAL] | None = None
    """Compute only these. Results of the others stay in the study while they are up to date."""
    only_models: Annotated[list[str], *SEVERAL] | None = None
    """Likewise: the other models keep their rows in the tables while they are up to date."""
    split: Split
    augment: Augment
    solver: Solver
    datasets: Annotated[dict[Name, Dataset], Field(min_length=1)]
    training: Training
    models: Annotated[dict[Name, Model], Field(min_length=1)]
    sweep: Sweep | None
    topologies: Sweep | None
    ablations: Ablations | None
    reservoir_ablations: Ablations | None = None
    transfer: Transfer | None = None
    as_coded: AsCoded | None = None
    fitting: Fitting = Field(default_factory=Fitting)
    resources: Resources

    @model_validator(mode="after")
    def _solvable(self) -> Self:
        check_own_size(self.solver, self.augment)
        return self
