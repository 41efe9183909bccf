"""The figure stage: one look, a title, the study's name, and the same bytes every time."""

from importlib import import_module
from pathlib import Path

from matplotlib import style

from echolevel.files import atomic
from echolevel.report.evidence import Evidence
from echolevel.task import Task

UNDATED = {"png": {"Software": None}, "pdf": {"CreationDate": None, "Producer": None}}


def run(task: Task) -> None:
    settings = task.settings
    style.use(["default", Path(__file__).with_name("style.mplstyle")])
    figure = import_module(settings["builder"]).draw(Evidence(settings, task.inputs))
    figure.suptitle(f"{settings['title']}\n")
    figure.text(
        0.5,
        1 - 0.27 / figure.get_figheight(),
        f"Study {settings['study']}: {settings['about']}.",
        color="0.35",
        fontsize=8,
        horizontalalignment="center",
        verticalalignment="top",
    )
    for suffix, path in task.outputs.items():
        with atomic(path) as draft:
            figure.savefig(draft, format=suffix, metadata=UNDATED[suffix])
        figure.set_layout_engine("none")  # laying out is half the work, and once is enough
