"""The periods that the jobs run by."""

from dataclasses import dataclass
from datetime import timedelta

REMIND_AFTER = timedelta(hours=4)


@dataclass(frozen=True)
class Timing:
    period: timedelta = timedelta(seconds=30)
    sweep: timedelta = timedelta(hours=6)

    @property
    def next_poll(self) -> timedelta:
        """A delay that ends before the next tick, although ticks and reads jitter."""
        return self.period * 0.75
