"""Queue the reads that a moved issue or pull request calls for, whether a feed or a delivery showed it."""

from collections.abc import Sequence
from datetime import datetime

from gtp_reader.github.listings import IssueRow
from jobs.polling.moves import Moves
from jobs.polling.next_refresh import SETTLING
from jobs.store import refreshes, sightings, watches
from jobs.store.database import Session
from jobs.store.tables import Refresh, RefreshKind, Sighting


def from_feed(
    session: Session, repo_id: int, rows: Sequence[IssueRow], last_read: datetime | None, now: datetime
) -> Moves:
    moves = Moves()
    for row in rows:
        sighting = sightings.get(session, repo_id, row.number)
        if sighting and _was_delivered(row, sighting):
            continue
        # A change that replicas have had ample time to agree on is read only once.
        is_dated = last_read is not None and last_read <= row.updated_at
        moved_at = min(row.updated_at + SETTLING, now) if is_dated else now
        wake(session, repo_id, row, moved_at, may_be_task=row.comments > 0)
        moves.numbers.add(row.number)
        if sighting and sighting.branch:
            moves.branches.add(sighting.branch)
    return moves


def _was_delivered(row: IssueRow, sighting: Sighting) -> bool:
    one_short = row.model_copy(update={"comments": row.comments - 1})
    if sighting.may_count_short and sighting.fingerprint == one_short.fingerprint:
        return True
    return sighting.fingerprint == row.fingerprint


def wake(session: Session, repo_id: int, row: IssueRow, now: datetime, *, may_be_task: bool) -> list[Refresh]:
    if row.is_pull:
        return _wake_by_pull(session, repo_id, row, now)
    sightings.note(session, repo_id, row.number, now).comments = row.comments
    blocked = [] if row.is_open else refreshes.wake_blocked(session, repo_id, now)
    return blocked + refreshes.wake_issue(session, repo_id, row.number, now, may_be_task=may_be_task)


def _wake_by_pull(session: Session, repo_id: int, row: IssueRow, now: datetime) -> list[Refresh]:
    sighting = sightings.note(session, repo_id, row.number, now)
    sighting.opened_at = row.created_at
    if sighting.branch and (woken := refreshes.wake_branch(session, repo_id, sighting.branch, now)):
        return woken
    since = watches.watched_whole_since(session, repo_id) if row.merged_at else None
    # Its task may be one whose issue was closed before the watch began, and which has never been read.
    is_merge = bool(since and row.merged_at and row.created_at <= since.replace(microsecond=0) <= row.merged_at)
    if not is_merge and (sighting.branch is not None or not refreshes.has_branches(session, repo_id)):
        return []
    refresh = refreshes.wake(session, repo_id, row.number, now, RefreshKind.PULL)
    refresh.is_closed_pull = is_merge
    return [refresh]
