"""What the train and trials stages share: the device, the data, and one fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from echolevel.config.training import Outcome, TrainSettings, TrialSettings
from echolevel.data.batches import Sequences
from echolevel.device import device_name, prepare_device
from echolevel.models.build import build_model
from echolevel.models.check import check_model
from echolevel.task import Task
from echolevel.training.checkpoint import Row
from echolevel.training.loop import Trainer


@contextmanager
def _events(folder: Path | None, name: str) -> Iterator[Callable[[Row], None] | None]:
    """Write each epoch to TensorBoard, if that extra is installed."""
    if folder is None or find_spec("tensorboard") is None:
        yield None
        return
    from tensorboard.summary import Writer

    writer = Writer(str(folder / name))

    def watch(row: Row) -> None:
        for name, value in row.items():
            if isinstance(value, float):
                writer.add_scalar(name, value, row["epoch"])
        writer.flush()

    try:
        yield watch
    finally:
        writer.close()


class TrainingJob:
    """Loads the training and validation splits once, for any number of fits."""

    def __init__(self, task: Task, variants: int | None = None) -> None:
        self.task = task
        self.device = prepare_device(task.site.device, task.threads)
        task.device = device_name(self.device)
        self.train = Sequences.load(task.inputs, "train", self.device, variants=variants)
        self.validation = Sequences.load(task.inputs, "validation", self.device)

    def fit(self, settings: TrainSettings | TrialSettings, name: str) -> tuple[Trainer, Outcome]:
        """``name`` tells this fit's checkpoint and TensorBoard events from the job's others."""
        task, size, source = self.task, self.train.size, self.task.site.source
        model = build_model(settings.model, size, settings.seed, source)
        if source is not None:
            check_model(model, size, str(settings.model.file))
        trainer = Trainer(
            model.to(self.device), self.train, self.validation, settings.training, settings.seed
        )
        path = task.scratch / f"{name}.safetensors"
        with _events(task.events, name) as watch:
            return trainer, trainer.run(path, task.site.checkpoint_seconds, watch)
