"""Saving a run now and then, and at once when it is told to stop."""

import json
import signal
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from echolevel.errors import UserError
from echolevel.models.saved import write_tensors
from echolevel.progress import log

SIGNALS = (signal.SIGTERM, signal.SIGINT)


#: One epoch's line of history.csv.
Row = dict[str, Any]


@dataclass
class Position:
    """How far a run has come."""

    batch: int = 0  # within the epoch
    history: list[Row] = field(default_factory=list)
    best_epoch: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0


class Checkpoint:
    """A context in which a stop signal waits for the next call of ``offer``.

    ``tensors`` returns the run's live tensors, and ``position`` is the rest of its state.
    """

    def __init__(
        self,
        path: Path,
        every: float,
        tensors: Callable[[], dict[str, Tensor]],
        position: Position,
        device: torch.device,
    ) -> None:
        self.path, self.every, self.tensors, self.position = path, every, tensors, position
        self.generators = {"cpu": torch.default_generator}
        if device.type == "cuda":
            self.generators["cuda"] = torch.cuda.default_generators[torch.cuda.current_device()]
        self.stop: int | None = None
        self.saved = time.monotonic()

    def __enter__(self) -> Self:
        if self.path.exists():
            self._resume()
        self.handlers = [signal.signal(number, self._note) for number in SIGNALS]
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in zip(SIGNALS, self.handlers, strict=True):
            signal.signal(number, handler)

    def _note(self, number: int, _: FrameType | None) -> None:
        self.stop = number

    def _resume(self) -> None:
        try:
            stored = safe_open(self.path, "pt")
        except SafetensorError:
            log.warning("the checkpoint is damaged; starting afresh")
            return
        with stored:
            for name, tensor in self.tensors().items():
                tensor.copy_(stored.get_tensor(name))
            for name, generator in self.generators.items():
                if f"random.{name}" in stored.keys():  # noqa: SIM118 - not a dict
                    generator.set_state(stored.get_tensor(f"random.{name}").clone())
            vars(self.position).update(json.loads(stored.metadata()["position"]))
        log.info(f"resumed from a checkpoint in epoch {len(self.position.history) + 1}")

    def offer(self) -> None:
        """Call where the run could be resumed."""
        stop = self.stop
        if stop or time.monotonic() - self.saved >= self.every:
            random = {f"random.{name}": g.get_state() for name, g in self.generators.items()}
            write_tensors(
                self.path, self.tensors() | random, {"position": json.dumps(asdict(self.position))}
            )
            self.saved = time.monotonic()
        if stop:
            self.exit_if_stopped()

    def exit_if_stopped(self) -> None:
        """End here, without saving, if a signal has come."""
        if self.stop:
            name = signal.Signals(self.stop).name
            raise UserError(f"stopped by {name}; the next run resumes from the checkpoint")
