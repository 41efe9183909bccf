"""The slice of the settings that a table, a figure or the page gets."""

from echolevel.config.fields import Section
from echolevel.config.schema import Ablations


class SweepLayout(Section):
    #: What the names of the sweep's inputs start with.
    key: str
    model: str
    #: Each factor's points, as indices into the sweep's trials.
    factors: dict[str, list[int]]


class PageSettings(Section):
    study: str
    about: str


class CrateSettings(PageSettings):
    #: The text of the Snakefile and of each file that it names, by its path.
    workflow: dict[str, str]


class ReportSettings(PageSettings):
    """The lists name all that the study has. A report shows those among its inputs."""

    title: str
    part: str
    #: The module that computes the table or draws the figure.
    builder: str
    dataset: str | None = None
    datasets: list[str] = []
    #: Each model, and its group: thesis, further, baseline and so on.
    models: list[tuple[str, str]] = []
    sweep: SweepLayout | None = None
    ablations: Ablations | None = None
    #: The amounts of labelled images that segmenters are fitted on.
    labelled: list[int | str] = []
