"""Progress lines for logs, with an estimate of the time left."""

import logging
import time
from datetime import timedelta

log = logging.getLogger("echolevel")


class Progress:
    """Logs how far a job is, at most once in ``every`` seconds."""

    def __init__(self, unit: str, total: int, done: int = 0, every: float = 20) -> None:
        self.unit, self.total, self.first, self.every = unit, total, done, every
        self.started = self.logged = time.monotonic()

    def update(self, done: int, remark: str = "") -> None:
        now = time.monotonic()
        if now - self.logged < self.every:
            return
        self.logged = now
        left = (now - self.started) / max(done - self.first, 1) * (self.total - done)
        wait = timedelta(seconds=round(left))
        log.info(f"{done}/{self.total} {self.unit}, about {wait} left {remark}".rstrip())
