"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor

from echolevel.config.training import Outcome, Training
from echolevel.data.batches import Sequences
from echolevel.evaluation.inference import next_step
from echolevel.models.base import Batch, Model, ReadoutModel
from echolevel.progress import Progress
from echolevel.training.checkpoint import Checkpoint, Position, Row
from echolevel.training.descent import Descent

Picks = list[tuple[Tensor, Tensor]]

CHANCE = math.log(2) - 0.01  # the loss of a model that has learnt nothing, less a margin


class Trainer:
    """One model's training, from its first epoch to its best weights restored."""

    def __init__(
        self, model: Model, train: Sequences, validation: Sequences, training: Training, seed: int
    ) -> None:
        self.model, self.training, self.seed = model, training, seed
        count = max(1, round(len(train) * training.share))
        self.train = train.head(count, None if training.augmented else 1)
        self.validation = validation.head(training.validation_images)
        self.descent = None if isinstance(model, ReadoutModel) else Descent(model, training)
        self.best = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        self.position = Position()
        self.batches = training.batches_per_epoch or math.ceil(count / training.batch)
        self.total = self.batches * training.epochs

    @property
    def history(self) -> list[Row]:
        return self.position.history

    def _tensors(self) -> dict[str, Tensor]:
        groups = {"model": self.model.state_dict(), "best": self.best}
        if self.descent:
            groups["descent"] = self.descent.optimiser.tensors() | {"totals": self.descent.totals}
        return {f"{g}.{name}": x for g, group in groups.items() for name, x in group.items()}

    def run(self, path: Path, every: float, watch: Callable[[Row], None] | None = None) -> Outcome:
        """Train, resuming from the checkpoint at ``path`` if there is one."""
        position, device = self.position, self.train.images.device
        with Checkpoint(path, every, self._tensors, position, device) as checkpoint:
            progress = Progress("batches", self.total, self._done())
            started = time.monotonic() - position.seconds

            def save_point() -> None:
                position.seconds = time.monotonic() - started
                checkpoint.offer()
                last = f"(validation IoU {self.history[-1]['iou']:.4f})" if self.history else ""
                progress.update(self._done(), last)

            def feed(picks: Picks) -> Iterator[Batch]:
                """Batches for a model that fits itself, and can be saved only between epochs."""
                for number, pick in enumerate(picks):
                    checkpoint.exit_if_stopped()
                    progress.update(self._done() + number)
                    yield self.train.batch(*pick)

            while not self._finished():
                self._validate(self._epoch(save_point, feed))
                if watch:
                    watch(self.history[-1])
                save_point()
        self.model.load_state_dict(self.best)
        loss = self.history[-1]["train_loss"]
        # A linear readout's outputs are not true probabilities, so its loss shows no collapse.
        collapsed = self.descent is not None and loss > CHANCE
        return Outcome(
            status="diverged" if self._diverged() else "collapsed" if collapsed else "ok",
            train_images=len(self.train),
            epochs_run=len(self.history),
            best_epoch=position.best_epoch,
            updates=sum(row["updates"] for row in self.history),
        )

    def _done(self) -> int:
        return len(self.history) * self.batches + self.position.batch

    def _diverged(self) -> bool:
        last = self.history[-1]
        return not math.isfinite(last["train_loss"] + last["loss"])

    def _finished(self) -> bool:
        epochs, patience = len(self.history), self.training.patience or math.inf
        stale = epochs - self.position.best_epoch >= patience
        return epochs > 0 and (epochs >= self.training.epochs or stale or self._diverged())

    def _epoch(
        self, save_point: Callable[[], None], feed: Callable[[Picks], Iterator[Batch]]
    ) -> Row:
        epoch = len(self.history)
        picks = self.train.draw(self.seed, epoch, self.training.batch, self.batches)
        if self.descent is None:
            assert isinstance(self.model, ReadoutModel)
            try:
                with torch.no_grad():
                    loss = self.model.train().fit(feed(picks), epoch)
            except torch.linalg.LinAlgError:  # singular normal equations
                loss = math.nan
            return {"train_loss": loss, "updates": 1, "gradient_norm": None, "gradient_peak": None}
        for pick in picks[self.position.batch :]:
            self.descent.learn(self.train.batch(*pick), self._done(), self.total)
            self.position.batch += 1
            save_point()
        updates, loss, norm, peak = self.descent.totals.tolist()
        self.descent.totals.zero_()
        means = {"train_loss": loss / updates, "updates": int(updates)}
        return {**means, "gradient_norm": norm / updates, "gradient_peak": peak}

    def _validate(self, row: Row) -> None:
        """Validate, and keep the weights if they are the best so far."""
        scores, _ = next_step(self.model, self.validation)
        self.history.append({"epoch": len(self.history) + 1, **row, **scores})
        self.position.batch = 0
        best = self.position.best_epoch
        if not self._diverged() and (not best or scores["iou"] > self.history[best - 1]["iou"]):
            self.position.best_epoch = len(self.history)
            for name, tensor in self.model.state_dict().items():
                self.best[name].copy_(tensor)
