"""Begin and end watches, from a command or from GTP_WATCH."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

import structlog

from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import Failure, RepoRead, Repository
from gtp_reader.protocol.targets import RepoRef
from gtp_reader.protocol.urls import IssueRef
from jobs.alerts.transitions import Observation
from jobs.context import Context
from jobs.model.preferences import Schedule
from jobs.model.timing import Timing
from jobs.polling import results
from jobs.polling.feed import open_feed
from jobs.polling.first_scan import Scan
from jobs.polling.repositories import confirm_or_note
from jobs.store import channels, watches
from jobs.store.database import Session
from jobs.store.tables import WHOLE_REPOSITORY

log = structlog.get_logger()


@dataclass(frozen=True)
class Begun:
    is_new: bool
    # Set if this watch turned the channel's digest on.
    digest: Schedule | None


class Ended(Enum):
    REMOVED = auto()
    MUTED = auto()
    NOT_WATCHED = auto()
    FIXED_BY_SETTING = auto()


@dataclass(frozen=True)
class StandingWatch:
    """An entry of GTP_WATCH."""

    channel: str
    target: IssueRef | RepoRef

    @property
    def name(self) -> str:
        return str(self.target).lower()


@dataclass(frozen=True)
class Request:
    channel: str
    repo: Repository
    number: int = WHOLE_REPOSITORY
    # The zone for a digest that this watch turns on.
    zone: str = "UTC"
    first_look: Observation | None = None
    setting: str | None = None


async def begin(context: Context, request: Request, priority: Priority = Priority.COMMAND) -> Begun:
    """Raises GitHubError and TooManyWatchesError."""
    repo = request.repo
    for namesake in await context.database.read(watches.namesakes, repo):
        await confirm_or_note(context, namesake, priority)
    cursor = await open_feed(context.listings(priority, repo.id, repo.name))
    begun = await context.database.write(_begin, request, cursor.model_dump_json(), context.timing, context.clock.now())
    context.wake_background()
    return begun


def _begin(session: Session, request: Request, cursor: str, timing: Timing, now: datetime) -> Begun:
    was_watching = watches.is_watching(session, request.channel, request.repo.id, request.number)
    watch, is_new = watches.add(session, request.channel, request.repo, request.number, cursor, now)
    if is_new:  # a watch made in Slack stays the channel's own, also when GTP_WATCH comes to name it
        watch.setting = request.setting
    if is_new and request.number == WHOLE_REPOSITORY:
        watch.scan = Scan().model_dump_json()
    if request.first_look:
        first_look_of = None if was_watching else request.channel
        results.save(session, replace(request.first_look, first_look_of=first_look_of), timing)
        watch.had_first_look = True
    channels.resume(session, request.channel, now)
    return Begun(not was_watching, channels.start_digest(session, request.channel, request.zone, now))


def end(session: Session, channel: str, repo_id: int, number: int, now: datetime) -> Ended:
    watch = watches.get(session, channel, repo_id, number)
    if not watches.is_watching(session, channel, repo_id, number):
        return Ended.NOT_WATCHED
    if watch and watch.setting:
        return Ended.FIXED_BY_SETTING
    watches.remove(session, channel, repo_id, number, now)
    return Ended.MUTED if watches.get(session, channel, repo_id, number) else Ended.REMOVED


async def apply_standing(context: Context, wanted: Sequence[StandingWatch]) -> list[StandingWatch]:
    """Make the stored watches agree with GTP_WATCH. Return the entries that could not be made yet."""
    present = await context.database.write(_drop_withdrawn, wanted, context.clock.now())
    missing = []
    for entry in wanted:
        if (entry.channel, entry.name) in present:
            continue
        repo = await context.source(Priority.SCAN).fetch(RepoRead(entry.target.repo.lower()))
        number = entry.target.number if isinstance(entry.target, IssueRef) else WHOLE_REPOSITORY
        try:
            if isinstance(repo, Failure):
                raise GitHubError(repo.kind)
            assert isinstance(repo, Repository)
            await begin(context, Request(entry.channel, repo, number, setting=entry.name), Priority.SCAN)
        except (GitHubError, watches.TooManyWatchesError) as error:
            cause = error.kind if isinstance(error, GitHubError) else "too_many_watches"
            log.error("an entry of GTP_WATCH cannot be watched", entry=wanted.index(entry) + 1, cause=cause)
            missing.append(entry)
    return missing


def _drop_withdrawn(session: Session, wanted: Sequence[StandingWatch], now: datetime) -> set[tuple[str, str | None]]:
    names = {(entry.channel, entry.name) for entry in wanted}
    standing = watches.from_settings(session)
    present = {(watch.channel, watch.setting) for watch in standing}
    for watch in standing:
        if (watch.channel, watch.setting) not in names:
            watches.withdraw(session, watch, now)
    return present
