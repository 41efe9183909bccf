"""The figure stage: one look, a title, the study's name, and the same bytes every time."""

from importlib import import_module
from pathlib import Path

from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from echolevel.config.report import ReportSettings
from echolevel.files import atomic
from echolevel.report.evidence import Evidence
from echolevel.task import Task


def _compact(figure: Figure) -> Image.Image:
    """Unless it shows colour photographs, in 256 greys or colours: the page embeds every one."""
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    picture = Image.frombytes("RGBA", size, pixels).convert("RGB")
    if shown := [image for axes in figure.axes for image in axes.images]:
        return picture if len(shown[0].get_shape()) == 3 else picture.convert("L")
    return picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def run(task: Task, settings: ReportSettings) -> None:
    style.use(["default", Path(__file__).with_name("style.mplstyle")])
    figure = import_module(settings.builder).draw(Evidence(settings, task.inputs))
    figure.suptitle(f"{settings.title}\n")
    figure.text(
        0.5,
        1 - 0.27 / figure.get_figheight(),
        f"Study {settings.study}: {settings.about}.",
        color="0.35",
        fontsize=8,
        horizontalalignment="center",
        verticalalignment="top",
    )
    with atomic(task.outputs["png"]) as draft:
        _compact(figure).save(draft)
    figure.set_layout_engine("none")  # laying out is half the work, and once is enough
    with atomic(task.outputs["pdf"]) as draft:
        figure.savefig(draft, metadata={"CreationDate": None, "Producer": None})
