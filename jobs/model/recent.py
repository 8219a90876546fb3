"""The moments of the last hour at which something happened, stored as epoch seconds with spaces between."""

from datetime import datetime

_HOUR = 3600


def _within_the_hour(stored: str, now: datetime) -> list[str]:
    return [moment for moment in stored.split() if abs(now.timestamp() - int(moment)) < _HOUR]


def count(stored: str, now: datetime) -> int:
    return len(_within_the_hour(stored, now))


def with_now(stored: str, now: datetime) -> str:
    return " ".join([*_within_the_hour(stored, now), str(int(now.timestamp()))])
