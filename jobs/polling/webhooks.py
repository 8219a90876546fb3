"""A delivery says where to look, and where not to. No verdict comes from it."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from gtp_reader.access import Guard
from gtp_reader.github.listings import IssueRow
from jobs.context import Context
from jobs.polling import waking
from jobs.polling.moves import Moves
from jobs.polling.refresh import Refresher
from jobs.running import Running
from jobs.store import refreshes, sightings, watches
from jobs.store.database import Session
from jobs.store.tables import Refresh, RefreshKind, TaskId


@dataclass(frozen=True)
class Hint:
    repo_id: int
    issue: int | None = None
    # The issue or pull request, as the feed will show it.
    row: IssueRow | None = None
    # The pull request's, or the one that was pushed to.
    branch: str | None = None
    commit: str | None = None
    # None if the delivery holds no comment.
    has_marker: bool | None = None


class Hints:
    def __init__(self, context: Context, refresher: Refresher) -> None:
        self._context = context
        self._refresher = refresher
        self.running = Running()
        # In the order of their coming.
        self._pending: dict[Hint, None] = {}
        self._to_read: dict[TaskId, tuple[Refresh, Moves]] = {}

    def take(self, hint: Hint) -> None:
        self._context.github.pacer.leave_room()
        self._pending[hint] = None
        self.running.start("queueing", self._queue_reads)

    async def _queue_reads(self) -> None:
        """Hints that come together share a transaction."""
        context = self._context
        while self._pending:
            hints, self._pending = list(self._pending), {}
            for name, refresh in await context.database.write(_wake_all, hints, context.guard, context.clock.now()):
                _, moves = self._to_read.get(refresh.task, (None, Moves()))
                self._to_read[refresh.task] = refresh, _with_hints(moves, hints, refresh.repo_id)
                self.running.start(refresh.task, partial(self._read, name, refresh.task))

    async def _read(self, name: str, task: TaskId) -> None:
        """However many hints come during a read, one more read follows it."""
        while wanted := self._to_read.pop(task, None):
            await self._refresher.refresh_now(name, *wanted)


def _with_hints(moves: Moves, hints: list[Hint], repo_id: int) -> Moves:
    moves.numbers |= {hint.row.number for hint in hints if hint.repo_id == repo_id and hint.row}
    moves.branches |= {hint.branch for hint in hints if hint.repo_id == repo_id and hint.branch}
    return moves


def _wake_all(session: Session, hints: list[Hint], guard: Guard, now: datetime) -> list[tuple[str, Refresh]]:
    """What is to be read at once, with its repository's name. A pull request is left to the next poll."""
    woken = []
    for repo_id in dict.fromkeys(hint.repo_id for hint in hints):
        repo = watches.repository(session, repo_id)
        if repo and repo.is_allowed_by(guard):
            found = [refresh for hint in hints if hint.repo_id == repo_id for refresh in _wake(session, hint, now)]
            woken += [(repo.name, refresh) for refresh in found if refresh.kind != RefreshKind.PULL]
    # A known task is likelier to bring news than a new issue.
    return sorted(woken, key=lambda item: item[1].kind != RefreshKind.TASK)


def _wake(session: Session, hint: Hint, now: datetime) -> list[Refresh]:
    if hint.row:
        return _account_for(session, hint, hint.row, now)
    woken = []
    if hint.issue:
        woken += refreshes.wake_issue(session, hint.repo_id, hint.issue, now)
    if hint.branch:
        woken += refreshes.wake_branch(session, hint.repo_id, hint.branch, now)
    if hint.commit:
        woken += refreshes.wake_commit(session, hint.repo_id, hint.commit, now)
    return woken


def _account_for(session: Session, hint: Hint, row: IssueRow, now: datetime) -> list[Refresh]:
    """In the transaction that queues the reads, so that the feed may pass over this row."""
    sightings.note_delivery(session, hint.repo_id, row.updated_at, now)
    sighting = sightings.note(session, hint.repo_id, row.number, now)
    if "comments" not in row.model_fields_set:  # a review's delivery leaves them out
        row = row.model_copy(update={"comments": sighting.comments or 0})
    has_missed_a_comment = sighting.comments is not None and row.comments > sighting.comments + 1
    sighting.fingerprint = row.fingerprint
    sighting.may_count_short = hint.has_marker is not None
    sighting.comments = row.comments
    if hint.branch is not None:
        sighting.branch = hint.branch
    may_be_task = row.comments > 0 if hint.has_marker is None else hint.has_marker or has_missed_a_comment
    return waking.wake(session, hint.repo_id, row, now, may_be_task=may_be_task)
