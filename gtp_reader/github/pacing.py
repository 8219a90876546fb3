"""Stay under GitHub's limits, and serve the most urgent request first."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import IntEnum

from gtp_reader.clock import Clock


class Priority(IntEnum):
    COMMAND = 0
    POLL = 1
    # First scans of open issues, and the sweep.
    BACKGROUND = 2
    # Closed issues.
    SPARE = 3


# The share of the hourly limit that each priority leaves for those above it.
_RESERVE = {Priority.COMMAND: 0.0, Priority.POLL: 0.02, Priority.BACKGROUND: 0.25, Priority.SPARE: 0.6}
_IN_FLIGHT = {Priority.COMMAND: 20, Priority.POLL: 12, Priority.BACKGROUND: 8, Priority.SPARE: 8}
_COMMAND_BURST = 40
# At the default 600 requests a minute, this keeps summed response time under 60 s a minute.
_SECONDS_PER_REQUEST = 0.1
_STRETCH_BELOW = 0.2


@dataclass
class Budget:
    """One credential's hourly limit, as GitHub last reported it. Times are epoch seconds."""

    limit: int | None = None
    remaining: int = 0
    resets_at: float = 0.0
    blocked_until: float = 0.0
    _blind_waits: int = 0

    def note(self, headers: Mapping[str, str]) -> None:
        try:
            limit, remaining, reset = (int(headers[f"x-ratelimit-{name}"]) for name in ("limit", "remaining", "reset"))
        except (KeyError, ValueError):
            return
        self.limit, self.remaining, self.resets_at = max(limit, 1), remaining, reset

    def block(self, headers: Mapping[str, str], now: float) -> None:
        if (wait := headers.get("retry-after", "")).isdecimal():
            until = now + int(wait)
        elif headers.get("x-ratelimit-remaining") == "0" and self.resets_at:
            until = max(self.resets_at, now) + 1
        elif now < self.blocked_until:
            return  # requests that were in flight together count as one refusal
        else:
            until = now + 60 * 2**self._blind_waits
            self._blind_waits = min(self._blind_waits + 1, 5)
        self.blocked_until = max(self.blocked_until, min(until, now + 3660))

    def served(self) -> None:
        self._blind_waits = 0

    def share_left(self, now: float) -> float:
        return 1.0 if self.limit is None or now >= self.resets_at else self.remaining / self.limit

    def allows(self, priority: Priority, now: float) -> bool:
        return now >= self.blocked_until and self.share_left(now) >= _RESERVE[priority]

    def stretched(self, period: float, now: float) -> float:
        """The poll period that makes what is left last until the limit resets."""
        if now < self.blocked_until:
            return max(period, self.blocked_until - now)
        spendable = self.share_left(now) - _RESERVE[Priority.POLL]
        if spendable >= _STRETCH_BELOW:
            return period
        return max(period, min(period * _STRETCH_BELOW / max(spendable, 1e-6), self.resets_at - now))


class Pacer:
    """A token bucket. A request costs one token, or more if its reply was slow; a command may overdraw."""

    def __init__(self, per_minute: int, clock: Clock) -> None:
        self._clock, self._rate = clock, per_minute / 60
        self._capacity = self._tokens = max(self._rate, 1.0)
        self._filled_at = clock.monotonic()
        self._in_flight = 0
        self._queue: list[tuple[Priority, int, asyncio.Event]] = []
        self._tickets = itertools.count()

    @asynccontextmanager
    async def slot(self, priority: Priority) -> AsyncIterator[None]:
        await self._acquire(priority)
        began = self._clock.monotonic()
        try:
            yield
        finally:
            slowness = (self._clock.monotonic() - began) / _SECONDS_PER_REQUEST - 1
            # The debt is capped at a minute's worth, so that a spell of timeouts does not outlast the outage.
            self._tokens = max(self._tokens - max(slowness, 0), -60 * self._rate - _COMMAND_BURST)
            self._in_flight -= 1
            self._wake_first()

    async def _acquire(self, priority: Priority) -> None:
        place = (priority, next(self._tickets), asyncio.Event())
        heapq.heappush(self._queue, place)
        try:
            while True:
                if self._queue[0] is not place or self._in_flight >= _IN_FLIGHT[priority]:
                    place[2].clear()
                    await place[2].wait()
                elif (lack := self._lack(priority)) > 1e-6:
                    await self._clock.sleep(lack / self._rate)
                else:
                    self._tokens -= 1
                    self._in_flight += 1
                    return
        finally:
            self._leave(place)

    def _lack(self, priority: Priority) -> float:
        now = self._clock.monotonic()
        self._tokens = min(self._capacity, self._tokens + (now - self._filled_at) * self._rate)
        self._filled_at = now
        return 1 - self._tokens - (_COMMAND_BURST if priority is Priority.COMMAND else 0)

    def _leave(self, place: tuple[Priority, int, asyncio.Event]) -> None:
        if self._queue[0] is place:
            heapq.heappop(self._queue)
        else:
            self._queue.remove(place)
            heapq.heapify(self._queue)
        self._wake_first()

    def _wake_first(self) -> None:
        if self._queue:
            self._queue[0][2].set()
