"""What is news to a channel. No I/O."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from gtp_reader.protocol.verdict import Verdict
from gtp_reader.protocol.vocabulary import FINISHED, RULES_VERSION, State

_RETURN_IS_QUIET = timedelta(hours=1)
_ANNOUNCED = FINISHED | {State.HALT}


class News(Enum):
    NOTHING = auto()
    BASELINE = auto()
    # A step backwards may be a replica that lags, so it waits for a second read.
    UNCONFIRMED = auto()
    PROGRESS = auto()
    ALERT = auto()
    CLEARED = auto()
    HALT_RETURNED = auto()
    REOPENED = auto()
    RECORD_DELETED = auto()
    RULES_CHANGED = auto()
    # The record that halted the task was edited or hidden. It is the same halt to a person.
    AMENDED = auto()


@dataclass(frozen=True)
class Sighting:
    key: str
    state: State
    read_began: datetime
    record_ids: frozenset[int] = frozenset()
    reached_at: datetime | None = None
    # The last change to the issue, its pull request or its checks.
    moved_at: datetime | None = None
    is_open: bool = True
    # The comment whose edit is the reason for the halt.
    edited_record: int | None = None
    may_be_lag: bool = False


@dataclass(frozen=True)
class Told:
    """What a channel last heard of a task."""

    key: str
    state: State
    rules_version: int = RULES_VERSION
    record_ids: frozenset[int] = frozenset()
    faulty_record: int | None = None
    unconfirmed_key: str | None = None
    unconfirmed_since: datetime | None = None
    cleared_key: str | None = None
    cleared_at: datetime | None = None


@dataclass(frozen=True)
class Watching:
    since: datetime
    # The watch's first look is under way; `asked` if this very read is the one that began the watch.
    first_look: bool = False
    asked: bool = False


NEVER_SEEN = Told(State.UNMANAGED, State.UNMANAGED)


def key_of(verdict: Verdict) -> str:
    assert verdict.state
    problem = verdict.problem
    return f"halt:{problem.reason}:{problem.cause}:{problem.comment_ids[0]}" if problem else verdict.state


def decide(told: Told | None, seen: Sighting, watching: Watching, confirm_after: timedelta) -> News:
    if told is None:
        if _is_old(seen, watching):
            return News.BASELINE
        told = NEVER_SEEN
    if told.rules_version != RULES_VERSION:
        return News.NOTHING if told.key == seen.key else News.RULES_CHANGED
    news = _difference(told, seen)
    doubtful = news in (News.RECORD_DELETED, News.CLEARED, News.REOPENED) or (seen.may_be_lag and told.key != seen.key)
    return News.UNCONFIRMED if doubtful and not _is_confirmed(told, seen, confirm_after) else news


def _is_old(seen: Sighting, watching: Watching) -> bool:
    if watching.asked:
        return True
    since = watching.since.replace(microsecond=0)  # GitHub's times are whole seconds
    if seen.state in FINISHED:
        return seen.reached_at is None or seen.reached_at < since
    if seen.moved_at and seen.moved_at >= since:
        return False
    return watching.first_look or not seen.is_open


def _difference(told: Told, seen: Sighting) -> News:
    if not told.record_ids <= seen.record_ids:
        return News.RECORD_DELETED
    if told.key == seen.key:
        return News.NOTHING
    if seen.edited_record and seen.edited_record == told.faulty_record:
        return News.AMENDED
    if seen.state not in _ANNOUNCED:
        return News.CLEARED if told.state is State.HALT else News.REOPENED if told.state in FINISHED else News.PROGRESS
    recently_cleared = told.cleared_at is not None and seen.read_began - told.cleared_at < _RETURN_IS_QUIET
    return News.HALT_RETURNED if recently_cleared and told.cleared_key == seen.key else News.ALERT


def _is_confirmed(told: Told, seen: Sighting, confirm_after: timedelta) -> bool:
    since = told.unconfirmed_since
    return told.unconfirmed_key == seen.key and since is not None and seen.read_began - since >= confirm_after
