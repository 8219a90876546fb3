"""Each period, ask every watched repository what moved, and read those tasks."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

import structlog
from sqlmodel import Session

from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Priority
from gtp_reader.protocol import facts
from gtp_reader.protocol.facts import OUTAGES, FailureKind
from jobs import feed
from jobs.context import Context
from jobs.looking import Looker
from jobs.running import Running, wait_for
from jobs.store import looks, queue, upkeep, watches
from jobs.store.tables import LookKind, Repository

log = structlog.get_logger()

_LONGEST_BACKOFF = timedelta(minutes=10)


class Poller:
    def __init__(self, context: Context, looker: Looker) -> None:
        self._context, self._looker = context, looker
        self.running = Running()
        self._not_before: dict[int, datetime] = {}

    async def poll(self, patience: float | None = None) -> None:
        """What takes longer than `patience` seconds goes on beside the next poll."""
        context, now = self._context, self._context.clock.now()
        repos, with_due = await context.database.write(_begin, now)
        self._not_before = {repo.id: self._not_before.get(repo.id, now) for repo in repos}
        self.running.failing &= self._not_before.keys()
        started = [
            self.running.start(repo.id, partial(self._poll_repository, repo, repo.id in with_due, now))
            for repo in repos
            if self._not_before[repo.id] <= now + context.timing.period / 4
        ]
        await wait_for(started, patience)
        await context.database.write(queue.release, context.clock.now())
        context.wake_sender()

    async def _poll_repository(self, repo: Repository, has_due: bool, now: datetime) -> None:
        context = self._context
        try:
            name, moved = await self._read_feed(repo)
        except GitHubError as error:
            await self._note_failure(repo, error.kind, now)
            return
        self._not_before[repo.id] = now + timedelta(seconds=context.period_for(repo.name))
        if name and (moved or has_due):
            await self._read_due(repo.id, name)

    async def _read_feed(self, repo: Repository) -> tuple[str | None, bool]:
        """The repository's name, unless it may not be shown, and whether anything in it is to be read."""
        context, listings = self._context, self._context.listings(Priority.POLL)
        current = await listings.repository(repo.name, repo.id)
        is_allowed = context.guard.allows(current.name, private=current.private)
        cursor, moved = None, list[facts.Issue]()
        if is_allowed:
            first = await listings.recently_updated(current.name)
            before = feed.load_cursor(repo.feed_cursor)
            if not (before.settled and before.etag and before.etag == first.page.etag):
                cursor, moved = await feed.advance(listings, current.name, before, first)
        if cursor or repo.failure or (current.name, current.private) != (repo.name, repo.private):
            await context.database.write(_note_success, current, cursor, moved, context.clock.now())
        return current.name if is_allowed else None, bool(moved or repo.failure)

    async def _read_due(self, repo_id: int, name: str) -> None:
        """Pull requests first, since they wake tasks; a task that both wake is then read once."""
        context = self._context
        due = await context.database.read(looks.due, [repo_id], Priority.POLL, context.clock.now())
        if pulls := [look for look in due if look.kind == LookKind.PULL]:
            await self._looker.look_at(name, pulls)
            due = await context.database.read(looks.due, [repo_id], Priority.POLL, context.clock.now())
        started = [self._looker.start(name, look) for look in due if look.kind != LookKind.PULL]
        # One oversized task must not keep the next poll from this repository's feed.
        await wait_for(started, context.timing.period.total_seconds() / 2)

    async def _note_failure(self, repo: Repository, kind: FailureKind, now: datetime) -> None:
        context = self._context
        if kind not in OUTAGES:  # each of these is charged
            self._not_before[repo.id] = now + min((now - (repo.failing_since or now)) / 4, _LONGEST_BACKOFF)
        if repo.failure != kind:
            log.warning("a repository cannot be read", repo_id=repo.id, cause=kind)
            await context.database.write(_store_failure, repo.id, kind, now)


def _begin(session: Session, now: datetime) -> tuple[Sequence[Repository], set[int]]:
    upkeep.heartbeat(session, now)
    looks.refill(session, now)
    return watches.repositories(session), looks.repos_with_due(session, now)


def _note_success(
    session: Session, current: facts.Repository, cursor: feed.Cursor | None, moved: list[facts.Issue], now: datetime
) -> None:
    """The cursor moves in the transaction that queues the reads, so a crash between the two skips nothing."""
    repo = session.get(Repository, current.id)
    if repo is None:
        return
    if repo.failure:
        log.info("a repository can be read again", repo_id=repo.id)
        looks.retry_failed(session, repo.id, now, {*OUTAGES, repo.failure})
    repo.name, repo.private, repo.failure, repo.failing_since = current.name, current.private, None, None
    if cursor:
        repo.feed_cursor = cursor.model_dump_json()
        looks.wake_moved(session, repo.id, moved, now)


def _store_failure(session: Session, repo_id: int, kind: FailureKind, now: datetime) -> None:
    if repo := session.get(Repository, repo_id):
        repo.failure, repo.failing_since = kind, repo.failing_since or now
