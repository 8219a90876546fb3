"""Whether a repository's webhook can be relied on. It follows from what is stored, so every replica can tell."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from enum import Enum, auto

from jobs.store import sightings, watches
from jobs.store.database import Session
from jobs.store.tables import LastDelivery, Repository

# A delivery that is lost is found within this many periods.
PERIODS_TO_FIND_A_LOSS = 30
# A repository that has sent nothing for this long is polled again, which is free while nothing happens in it.
_PERIODS_OF_SILENCE = 240
# How long a delivery may take.
_PATIENCE = timedelta(minutes=1)


class Webhook(Enum):
    # Deliveries have kept up with the feed, which is only checked now and then.
    LEADS = auto()
    # The feed shows a change for which no delivery came, and none has come since.
    STOPPED = auto()
    # None has come lately, or it is too early to say.
    UNKNOWN = auto()


def webhooks_of(
    repos: Iterable[Repository], last: Mapping[int, LastDelivery], period: timedelta, now: datetime
) -> dict[int, Webhook]:
    # Silence from all may be a quiet night, when polling is free, or a route that is broken.
    is_silent = all(abs(now - one.at) > PERIODS_TO_FIND_A_LOSS * period for one in last.values())
    silence = timedelta(0) if is_silent else _PERIODS_OF_SILENCE * period
    return {repo.id: _webhook_of(repo, last.get(repo.id), silence, now) for repo in repos}


def is_led(session: Session, repo_id: int, period: timedelta, now: datetime) -> bool:
    found = webhooks_of(
        watches.repositories(session, [repo_id]), sightings.last_and_newest(session, repo_id), period, now
    )
    return found.get(repo_id) is Webhook.LEADS


def _webhook_of(repo: Repository, last: LastDelivery | None, silence: timedelta, now: datetime) -> Webhook:
    if last is None:
        return Webhook.UNKNOWN
    newest = repo.feed_cursor.newest
    if newest and newest > last.newest + _PATIENCE:
        return Webhook.STOPPED if now > newest + _PATIENCE else Webhook.UNKNOWN
    return Webhook.LEADS if abs(now - last.at) < silence else Webhook.UNKNOWN


def has_delivered_news(repo: Repository, last: LastDelivery | None) -> bool:
    newest = repo.feed_cursor.newest
    return last is not None and (newest is None or last.newest > newest)
