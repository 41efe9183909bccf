"""What every benchmark works on: real photographs, and the studies' own settings."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from echolevel.config.design import Design
from echolevel.config.load import Configuration
from echolevel.config.training import FitSettings
from echolevel.data.augment import to_bytes
from echolevel.data.reader import resize
from echolevel.data.sources import samples

ROOT = Path(__file__).resolve().parents[1]
MODELS = ("cesn", "crnn", "clstm", "cgru", "cnn3d")
ECHOLEVEL = [sys.executable, "-c", "from echolevel.cli import main; main()"]


def photographs(count: int, size: int) -> np.ndarray:
    """Crops of scikit-image's photographs, as bytes."""
    return np.array([to_bytes(resize(p.pixels, size, size)) for p in samples(count, seed=1)])


def settings_of(study: str, model: str) -> FitSettings:
    settings = Configuration.read(ROOT / "config.yaml", {}).study(study)
    return Design(study, settings, ROOT).models[model].settings


def seconds(work: Callable[[], Any], trials: int, warm: bool = True) -> float:
    """The median time of a call."""
    if warm:
        work()
    times = []
    for _ in range(trials):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def command_seconds(command: list[Any], trials: int, warm: bool, cwd: Path | None = None) -> float:
    def run() -> None:
        done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)

    return seconds(run, trials, warm)
