"""GitHub's hourly limit, and who may spend how much of it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from gtp_reader.clock import Clock
from gtp_reader.github.pacing import Priority

# The share of the hourly limit that each priority leaves for the more urgent.
_RESERVE = {
    Priority.COMMAND: 0.0,
    Priority.POLL: 0.02,
    Priority.FEED: 0.02,
    Priority.RECHECK: 0.02,
    Priority.QUIET: 0.1,
    Priority.SCAN: 0.25,
    Priority.BACKGROUND: 0.25,
    Priority.SPARE: 0.6,
}
_STRETCH_BELOW = 0.2
# An issue may spend this many charged requests at once, and regains as many in an hour.
ISSUE_ALLOWANCE = 150
_AT_ONCE_FOR_AN_ISSUE = 12


@dataclass
class Budget:
    """One credential's hourly limit, as GitHub last reported it. Times are epoch seconds."""

    limit: int | None = None
    remaining: int = 0
    resets_at: float = 0.0
    blocked_until: float = 0.0
    _blocked_at: float = 0.0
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
        elif self.is_blocked(now):
            return  # requests that were in flight together count as one refusal
        else:
            until = now + 60 * 2**self._blind_waits
            self._blind_waits = min(self._blind_waits + 1, 5)
        earlier = self.blocked_until if self.is_blocked(now) else 0
        self.blocked_until = max(earlier, min(until, now + 3660))
        self._blocked_at = now

    def is_blocked(self, now: float) -> bool:
        """A clock that is set back ends the wait instead of lengthening it; GitHub then names a new one."""
        return self._blocked_at <= now < self.blocked_until

    def served(self) -> None:
        self._blind_waits = 0

    def share_left(self, now: float) -> float:
        return 1.0 if self.limit is None or now >= self.resets_at else self.remaining / self.limit

    def allows(self, priority: Priority, now: float) -> bool:
        return not self.is_blocked(now) and self.share_left(now) >= _RESERVE[priority]

    def stretched(self, period: float, now: float) -> float:
        """The poll period that makes what is left last until the limit resets."""
        if self.is_blocked(now):
            return max(period, self.blocked_until - now)
        spendable = self.share_left(now) - _RESERVE[Priority.POLL]
        # In the hour's last minutes, less has to last.
        needed = min(_STRETCH_BELOW, (self.resets_at - now) / 3600)
        if spendable >= needed:
            return period
        return max(period, min(period * needed / max(spendable, 1e-6), self.resets_at - now))


class Allowance:
    """One issue's part of the hourly limit, so that nobody can spend the rest by posting on it."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._left = float(ISSUE_ALLOWANCE)
        self._counted_at = clock.monotonic()
        # Only its reply shows whether a request was charged, so this bounds the overdraft.
        self.at_once = asyncio.Semaphore(_AT_ONCE_FOR_AN_ISSUE)

    def is_spent(self) -> bool:
        now = self._clock.monotonic()
        regained = (now - self._counted_at) * ISSUE_ALLOWANCE / 3600
        self._left = min(self._left + regained, ISSUE_ALLOWANCE)
        self._counted_at = now
        return self._left < _AT_ONCE_FOR_AN_ISSUE

    def spend(self) -> None:
        self._left -= 1
