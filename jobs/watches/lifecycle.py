"""Begin and end watches, from a command or from the settings."""

import json
from collections import defaultdict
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
from jobs.model.filters import OwnerRef, narrowing
from jobs.model.preferences import Schedule
from jobs.model.relays import is_relay
from jobs.model.timing import Timing
from jobs.polling import results
from jobs.polling.feed import open_feed
from jobs.polling.first_scan import Scan
from jobs.polling.repositories import confirm_or_note
from jobs.store import channels, owners, watches
from jobs.store.database import Session
from jobs.store.tables import WHOLE_REPOSITORY, OwnerWatch, Watch
from jobs.watches import filtering

log = structlog.get_logger()


@dataclass(frozen=True)
class Begun:
    is_new: bool
    # Set if this watch turned the channel's digest on.
    digest: Schedule | None
    # All that the watch now has. Empty if it lets every task through.
    filters: tuple[str, ...] = ()


class FixedBySettingError(Exception):
    pass


class Ended(Enum):
    REMOVED = auto()
    FILTER_REMOVED = auto()
    MUTED = auto()
    REPO_MUTED = auto()
    NOT_WATCHED = auto()
    FIXED_BY_SETTING = auto()


@dataclass(frozen=True)
class StandingWatch:
    """An entry of GTP_WATCH, or of a relay's watches."""

    channel: str
    target: IssueRef | RepoRef | OwnerRef
    filter: str = ""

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
    filter: str = ""


async def begin(context: Context, request: Request, priority: Priority = Priority.COMMAND) -> Begun:
    """Raises GitHubError, TooManyWatchesError and FixedBySettingError."""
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
    has_changed = not was_watching
    if is_new or not watch.is_own:  # a watch made in Slack stays the channel's own, also when GTP_WATCH names it
        watch.setting = request.setting
    if request.number == WHOLE_REPOSITORY:
        has_changed = _filter_repository(session, watch, request, now, is_new=is_new)
    if request.first_look:
        first_look_of = None if was_watching else request.channel
        results.save(session, replace(request.first_look, first_look_of=first_look_of), timing)
        watch.had_first_look = True
    channels.resume(session, request.channel, now)
    digest = channels.start_digest(session, request.channel, request.zone, now)
    return Begun(has_changed, digest, narrowing(watch.every_filter))


def _filter_repository(session: Session, watch: Watch, request: Request, now: datetime, *, is_new: bool) -> bool:
    """Return whether anything changed."""
    if over := owners.over(session, watch.channel, request.repo.name):
        owners.set_muted(over, watch.repo_id, None)
    before = "[]" if is_new else watch.filters
    watch.filters = _changed(watch, before, request.filter, request.setting)
    if is_new:
        watch.scan = Scan().model_dump_json()
    if watch.filters != before:
        filtering.after_change(session, watch, now, summarise=True)
    return watch.filters != before


def _changed(watch: Watch | OwnerWatch, before: str, text: str, setting: str | None) -> str:
    after = filtering.with_filter(before, text)
    if after != before and watch.setting and not setting:
        raise FixedBySettingError
    return after


def begin_owner(
    session: Session, channel: str, owner: OwnerRef, text: str, zone: str, now: datetime, setting: str | None = None
) -> Begun:
    """Its repositories are found in the background. Raises TooManyWatchesError and FixedBySettingError."""
    watch = owners.get(session, channel, owner.login) or owners.add(session, channel, owner.login, setting, now)
    filters = _changed(watch, watch.filters, text, setting)
    has_changed = filters != watch.filters
    if has_changed:
        watch.had_first_look = False
        _filter_owner(session, watch, filters, now)
    channels.resume(session, channel, now)
    return Begun(has_changed, channels.start_digest(session, channel, zone, now), narrowing(json.loads(filters)))


def _filter_owner(session: Session, watch: OwnerWatch, filters: str, now: datetime) -> None:
    for member, _ in owners.members(session, watch):
        member.owner_filters = filters
        filtering.after_change(session, member, now, summarise=not watch.had_first_look)
    watch.filters = filters
    if filters == "[]":
        owners.delete(session, watch)


def end_owner(session: Session, channel: str, owner: OwnerRef, text: str, now: datetime) -> Ended:
    """With a filter, only that one ends."""
    watch = owners.get(session, channel, owner.login)
    if watch is None or (text and text not in json.loads(watch.filters)):
        return Ended.NOT_WATCHED
    if watch.setting:
        return Ended.FIXED_BY_SETTING
    left = filtering.without_filter(watch.filters, text) if text else "[]"
    _filter_owner(session, watch, left, now)
    return Ended.REMOVED if left == "[]" else Ended.FILTER_REMOVED


def end(session: Session, channel: str, repo_id: int, number: int, now: datetime, text: str = "") -> Ended:
    """With a filter, only that one ends."""
    watch = watches.get(session, channel, repo_id, number)
    if not watches.is_watching(session, channel, repo_id, number):
        return Ended.NOT_WATCHED
    if watch and watch.setting:
        return Ended.FIXED_BY_SETTING
    if watch and text:
        return _end_filter(session, watch, text, now)
    repo = watches.repository(session, repo_id)
    over = owners.over(session, channel, repo.name) if repo and number == WHOLE_REPOSITORY else None
    if over and watch:
        owners.set_muted(over, repo_id, watch.known_as or "")
    watches.remove(session, channel, repo_id, number, now)
    if over:
        return Ended.REPO_MUTED
    return Ended.MUTED if watches.get(session, channel, repo_id, number) else Ended.REMOVED


def mute_before_it_is_found(session: Session, channel: str, repo: Repository, name: str) -> Ended:
    """For a repository of a watched owner that has no watch yet. `name` is what the channel calls it."""
    over = owners.over(session, channel, repo.name)
    if over is None or repo.id in owners.muted(over) or repo.private:
        return Ended.NOT_WATCHED
    owners.set_muted(over, repo.id, name)
    return Ended.REPO_MUTED


def _end_filter(session: Session, watch: Watch, text: str, now: datetime) -> Ended:
    if text not in json.loads(watch.filters):
        return Ended.NOT_WATCHED
    watch.filters = filtering.without_filter(watch.filters, text)
    ended = Ended.FILTER_REMOVED if watch.every_filter else Ended.REMOVED
    filtering.after_change(session, watch, now, summarise=False)
    return ended


async def apply_standing(context: Context, wanted: Sequence[StandingWatch]) -> list[StandingWatch]:
    """Make the stored watches agree with the settings. Return the entries that could not be made yet."""
    present = await context.database.write(_drop_withdrawn, wanted, context.clock.now())
    missing = []
    for entry in wanted:
        if (entry.channel, entry.name) in present:
            continue
        try:
            await _make_standing(context, entry)
        except (GitHubError, watches.TooManyWatchesError) as error:
            cause = error.kind if isinstance(error, GitHubError) else "too_many_watches"
            number = _place_in_its_setting(entry, wanted)
            log.error("a watch from the settings cannot be made", channel=entry.channel, entry=number, cause=cause)
            missing.append(entry)
    return missing


def _place_in_its_setting(entry: StandingWatch, wanted: Sequence[StandingWatch]) -> int:
    """A log names no repository. GTP_WATCH's entries come first in `wanted`."""
    listed = [other for other in wanted if other.channel == entry.channel] if is_relay(entry.channel) else wanted
    return listed.index(entry) + 1


async def _make_standing(context: Context, entry: StandingWatch) -> None:
    target = entry.target
    if isinstance(target, OwnerRef):
        now = context.clock.now()
        await context.database.write(begin_owner, entry.channel, target, entry.filter, "UTC", now, entry.name)
        context.wake_background()
        return
    repo = await context.source(Priority.SCAN).fetch(RepoRead(target.repo.lower()))
    if isinstance(repo, Failure):
        raise GitHubError(repo.kind)
    assert isinstance(repo, Repository)
    number = target.number if isinstance(target, IssueRef) else WHOLE_REPOSITORY
    await begin(context, Request(entry.channel, repo, number, setting=entry.name, filter=entry.filter), Priority.SCAN)


def _drop_withdrawn(session: Session, wanted: Sequence[StandingWatch], now: datetime) -> set[tuple[str, str]]:
    """Give the standing watches their present filters, and end those with none. Return the ones that stand."""
    filters: dict[tuple[str, str], set[str]] = defaultdict(set)
    for entry in wanted:
        filters[entry.channel, entry.name].add(entry.filter)
    present = set()
    stored_watches: list[Watch | OwnerWatch] = [*watches.from_settings(session), *owners.every(session)]
    for watch in stored_watches:
        if watch.setting is None:
            continue
        stored = json.dumps(sorted(filters[watch.channel, watch.setting]))
        if stored != "[]":
            present.add((watch.channel, watch.setting))
        if stored == watch.filters:
            continue
        if isinstance(watch, OwnerWatch):
            watch.had_first_look = False
            _filter_owner(session, watch, stored, now)
        elif watch.number == WHOLE_REPOSITORY:
            watch.setting = None if stored == "[]" else watch.setting
            watch.filters = stored
            filtering.after_change(session, watch, now, summarise=watch.is_own)
        else:
            watches.withdraw(session, watch)
    return present
