"""The keys for segmenters that learn from people's masks, and what their jobs and folders hold."""

from typing import Annotated, Literal

from pydantic import Field

from echolevel.config.datasets import MaskKeys
from echolevel.config.fields import SEVERAL, Count, Number, Positive, Section

#: Each kind of segmenter, and its module in fitting/. A tie goes to the first.
KINDS = {
    "otsu": "echolevel.fitting.otsu",
    "solver": "echolevel.fitting.solver",
    "forest": "echolevel.fitting.forest",
    "fitted_esn": "echolevel.fitting.esn",
    "unet": "echolevel.fitting.unet",
    "fitted_rls": "echolevel.fitting.rls",
}
CHOICE = "fit"  # the row of whichever kind `echolevel fit` picks
#: Ours, and the peer that each is measured against.
PEERS = {"fitted_esn": "forest", "fitted_rls": "unet"}
PLAIN = "solver (all splits)"  # the row of `echolevel segment` without a model
SECONDS, MOST_SECONDS = 90, 86_400

Row = Literal["fitted_esn", "fitted_rls", "otsu", "solver", "forest", "unet", "fit"]


class Fitting(Section):
    models: Annotated[list[Row], *SEVERAL] = [
        "fitted_esn", "fitted_rls", "otsu", "solver", "forest", "unet", "fit"
    ]  # fmt: skip
    """The kinds to fit. `fit` is the one that `echolevel fit` would choose."""
    labelled: Annotated[list[Count | Literal["all"]], *SEVERAL] = [5, 20, "all"]
    """How many of the labelled training images each is fitted on. The table `human` shows the
    last."""
    seconds: Annotated[Number, Field(ge=1, le=MOST_SECONDS)] = SECONDS
    """The budget, as in `echolevel fit --seconds`. A job does a fixed amount of work for it, so
    that it is repeatable."""


class LabelledSettings(Section):
    """What a job needs to read a dataset's images with their masks."""

    source: str
    files_sha256: str | None
    mask_keys: MaskKeys
    masks_sha256: str | None


class FitSettings(LabelledSettings):
    model: Row
    labelled: int | Literal["all"]
    seconds: float
    seed: int
    group_by: str | None


class View(Section):
    """How a segmenter looks at an image."""

    #: True: each image shows one scene, which is brought to a fixed size. False: images are fields
    #: of small objects at one magnification, and are taken in tiles.
    whole_frame: bool = False
    #: The factor by which a field is shrunk.
    shrink: Annotated[Positive, Field(ge=1)] = 1
    #: Whether an image's mirror image is as likely as the image itself.
    mirror: bool = True


class FittedSettings(Section):
    """settings.json in a fitted model's folder."""

    format: int
    fitted: str  # one of KINDS
    view: View
    seed: int
    #: The one channel that it was fitted on, if so.
    channel: int | str | None = None
    #: The names of the images that it was fitted on.
    images: list[str]
    #: The images that were kept back at first, and each kind's mean IoU on them.
    held_back: list[str] = []
    held_back_iou: dict[str, float] = {}
