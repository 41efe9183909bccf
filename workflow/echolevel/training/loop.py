"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor

from echolevel.config.training import Outcome, Training
from echolevel.data.batches import Sequences
from echolevel.errors import UserError
from echolevel.evaluation.inference import next_step
from echolevel.models.base import Batch, Model, ReadoutModel
from echolevel.models.layers import PixelZScore
from echolevel.progress import Progress
from echolevel.training.checkpoint import Checkpoint, Position, Row
from echolevel.training.descent import Descent
from echolevel.training.sampling import Pick, WindowSampler, choose_sampler

#: A run has collapsed if its loss is still this share of that of predicting one half everywhere.
COLLAPSED = 0.985


class Trainer:
    """One model's training, from its first epoch to its best weights restored."""

    def __init__(
        self, model: Model, train: Sequences, validation: Sequences, training: Training, seed: int
    ) -> None:
        self.model, self.training = model, training
        count = max(1, round(len(train) * training.share))
        self.train = train.head(count, None if training.augmented else 1).for_target(training)
        self.validation = validation.head(training.validation_images).for_target(training)
        self.sampler = choose_sampler(model, self.train, training, seed)
        self.descent: Descent | None = None
        if not isinstance(model, ReadoutModel):
            windows = self.sampler if isinstance(self.sampler, WindowSampler) else None
            self.descent = Descent(model, training, windows)
        elif training.target_frame is not None:
            name = type(model).__name__
            raise UserError(f"{name} fits itself to every frame, so it takes no target_frame")
        for layer in model.modules():
            if isinstance(layer, PixelZScore):
                layer.mean[:], layer.std[:] = self.train.pixel_statistics()
        self.best = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        self.position = Position()
        self.total = self.sampler.batches * training.epochs

    @property
    def history(self) -> list[Row]:
        return self.position.history

    def _tensors(self) -> dict[str, Tensor]:
        groups = {"model": self.model.state_dict(), "best": self.best}
        if self.descent:
            groups["descent"] = self.descent.tensors()
        if isinstance(self.model, ReadoutModel):
            groups["fit"] = self.model.fit_state()
        return {f"{g}.{name}": x for g, group in groups.items() for name, x in group.items()}

    def run(self, path: Path, every: float, watch: Callable[[Row], None] | None = None) -> Outcome:
        """Train, resuming from the checkpoint at ``path`` if there is one."""
        position, device = self.position, self.train.images.device
        with Checkpoint(path, every, self._tensors, position, device) as checkpoint:
            progress = Progress("batches", self.total, self._done())
            started = time.monotonic() - position.seconds
            cpu_started = time.process_time() - position.cpu_seconds

            def save_point() -> None:
                position.seconds = time.monotonic() - started
                position.cpu_seconds = time.process_time() - cpu_started
                checkpoint.offer()
                last = f"(validation IoU {self.history[-1]['iou']:.4f})" if self.history else ""
                progress.update(self._done(), last)

            def feed(picks: list[Pick]) -> Iterator[Batch]:
                """Batches for a model that fits itself, and can be saved only between epochs."""
                for number, pick in enumerate(picks):
                    checkpoint.exit_if_stopped()
                    progress.update(self._done() + number)
                    yield self.sampler.batch(pick)

            while not self._finished():
                picks = self.sampler.picks(len(self.history))
                passes = self.history[-1]["passes"] if self.history else 0
                row = self._epoch(picks, save_point, feed)
                self._validate({"passes": passes + self.sampler.passes(picks), **row})
                if watch:
                    watch(self.history[-1])
                save_point()
        self.model.load_state_dict(self.best)
        # Roll-outs that have drifted raise the training loss of a network that has learnt.
        loss = self.history[-1]["loss" if self.training.closed_loop else "train_loss"]
        # A linear readout's outputs are not true probabilities, so its loss shows no collapse.
        collapsed = False
        if self.descent is not None:
            collapsed = loss > COLLAPSED * self.descent.loss(torch.zeros(1), torch.ones(1)).item()
        return Outcome(
            status="diverged" if self._diverged() else "collapsed" if collapsed else "ok",
            train_images=len(self.train),
            epochs_run=len(self.history),
            best_epoch=position.best_epoch,
            updates=sum(row["updates"] for row in self.history),
            passes=self.history[-1]["passes"],
        )

    def _done(self) -> int:
        return len(self.history) * self.sampler.batches + self.position.batch

    def _diverged(self) -> bool:
        last = self.history[-1]
        return not math.isfinite(last["train_loss"] + last["loss"])

    def _finished(self) -> bool:
        epochs, patience = len(self.history), self.training.patience or math.inf
        stale = epochs - self.position.best_epoch >= patience
        return epochs > 0 and (epochs >= self.training.epochs or stale or self._diverged())

    def _epoch(
        self,
        picks: list[Pick],
        save_point: Callable[[], None],
        feed: Callable[[list[Pick]], Iterator[Batch]],
    ) -> Row:
        if self.descent is None:
            assert isinstance(self.model, ReadoutModel)
            try:
                with torch.no_grad():
                    loss = self.model.train().fit(feed(picks), len(self.history))
            except torch.linalg.LinAlgError:  # singular normal equations
                loss = math.nan
            row = {"train_loss": loss, "updates": self.model.updates}
            return {**row, "gradient_norm": None, "gradient_peak": None}
        for pick in picks[self.position.batch :]:
            self.descent.learn(self.sampler.batch(pick), self._done(), self.total)
            self.position.batch += 1
            save_point()
        updates, loss, norm, peak = self.descent.totals.tolist()
        self.descent.totals.zero_()
        means = {"train_loss": loss / updates, "updates": int(updates)}
        return {**means, "gradient_norm": norm / updates, "gradient_peak": peak}

    def _validate(self, row: Row) -> None:
        """Validate, and keep the weights if they are the best so far."""
        scores, _ = next_step(self.model, self.validation, self.training.loss)
        self.history.append({"epoch": len(self.history) + 1, **row, **scores})
        self.position.batch = 0
        best = self.position.best_epoch
        if not self._diverged() and (not best or scores["iou"] > self.history[best - 1]["iou"]):
            self.position.best_epoch = len(self.history)
            for name, tensor in self.model.state_dict().items():
                self.best[name].copy_(tensor)
