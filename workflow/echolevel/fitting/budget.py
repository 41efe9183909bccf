"""How much work a fit may do."""

import math
import time
from typing import NamedTuple


class Budget(NamedTuple):
    #: Each kind turns these into a fixed amount of work: what one fast core does in that time.
    seconds: float
    #: The time on ``time.monotonic`` by which a network's training ends, even on a slow machine.
    deadline: float = math.inf

    def part(self, share: float) -> "Budget":
        """A share of the work, which may take at most twice its share of the time that is left."""
        now = time.monotonic()
        return Budget(self.seconds * share, now + (self.deadline - now) * min(1, 2 * share))
