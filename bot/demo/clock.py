"""A clock that moves only when told to, or when somebody sleeps."""

import asyncio
from datetime import UTC, datetime, timedelta

from gtp_reader.clock import Clock

A_MONDAY_MORNING = datetime(2026, 11, 2, 10, 0, tzinfo=UTC)


class FakeClock(Clock):
    def __init__(self, start: datetime = A_MONDAY_MORNING) -> None:
        self._start, self._elapsed = start, 0.0

    def now(self) -> datetime:
        return self._start + timedelta(seconds=self._elapsed)

    def monotonic(self) -> float:
        return self._elapsed

    def advance(self, seconds: float = 0, *, minutes: float = 0, hours: float = 0) -> None:
        self._elapsed += seconds + 60 * minutes + 3600 * hours

    def move_to(self, moment: datetime) -> None:
        self._elapsed = max(self._elapsed, (moment - self._start).total_seconds())

    async def sleep(self, seconds: float) -> None:
        # Sleepers that begin together wake together, instead of adding up.
        until = self._elapsed + seconds
        await asyncio.sleep(0)
        self._elapsed = max(self._elapsed, until)
