"""A repository watch's first scan: list its issues, open ones first, and end with one summary."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import func, or_
from sqlmodel import Session, col, select

from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import Issue
from gtp_reader.protocol.vocabulary import FINISHED, State
from jobs.card import Data
from jobs.context import Context
from jobs.messages import FirstLook, Row
from jobs.next_look import SETTLING
from jobs.store import looks, queue, tasks
from jobs.store.tables import WHOLE_REPOSITORY, Following, LastVerdict, Look, LookKind, Repository, Watch

# Closed issues can take days of spare budget. The summary waits this long for them.
_WAIT_FOR_CLOSED = timedelta(minutes=2)
# The listing pauses while this many of its issues are unread.
_BACKLOG = 500


class Scan(Data):
    """It is stored."""

    # The second phase lists all issues, not only the closed: that list does not shift as issues close.
    phase: Literal["open", "all"] = "open"
    url: str | None = None
    previous_url: str | None = None
    open_listed_at: datetime | None = None


def unread(session: Session, repo_id: int, *, open_only: bool = False) -> int:
    query = select(func.count()).where(col(Look.repo_id) == repo_id, col(Look.for_scan))
    return session.exec(query.where(col(Look.priority) < Priority.SPARE) if open_only else query).one()


def _under_way(session: Session) -> Sequence[tuple[Watch, Repository, int]]:
    unfinished = or_(col(Watch.scan).is_not(None), ~col(Watch.had_first_look))
    query = select(Watch, Repository).join(Repository).where(Watch.number == WHOLE_REPOSITORY, unfinished)
    return [(watch, repo, unread(session, repo.id)) for watch, repo in session.exec(query).all()]


async def advance_scans(context: Context) -> bool:
    """List one more page for each scan, and send the summaries that are due. Return whether any moved on."""
    moved = False
    for watch, repo, backlog in await context.database.read(_under_way):
        if repo.failure or not context.guard.allows(repo.name, private=repo.private):
            continue
        scan = Scan.model_validate_json(watch.scan) if watch.scan else None
        if scan and (scan.phase == "open" or backlog < _BACKLOG):
            moved |= await _list_page(context, watch, repo, scan)
        if not watch.had_first_look:
            can_go_on = context.can_spend(repo.name, Priority.SPARE)
            if await context.database.write(_conclude, watch, can_go_on, context.clock.now()):
                context.wake_sender()
    return moved


async def _list_page(context: Context, watch: Watch, repo: Repository, scan: Scan) -> bool:
    priority = Priority.BACKGROUND if scan.phase == "open" else Priority.SPARE
    listings = context.listings(priority)
    try:
        page = await listings.oldest_first(repo.name, scan.phase, scan.url)
        rows = page.rows()
        if scan.previous_url:  # if a row left the list meanwhile, this page's first one has slid back there
            rows += (await listings.oldest_first(repo.name, scan.phase, scan.previous_url)).rows()
    except GitHubError:
        return False
    now, after = context.clock.now(), None
    if page.page.next_url:
        after = scan.model_copy(update={"url": page.page.next_url, "previous_url": page.url})
    elif scan.phase == "open":
        after = Scan(phase="all", open_listed_at=now)
    await context.database.write(_queue_rows, watch, rows, after, now)
    return True


def _queue_rows(session: Session, watch: Watch, rows: list[Issue], after: Scan | None, now: datetime) -> None:
    current = session.get(Watch, (watch.channel, watch.repo_id, watch.number))
    if current is None or current.scan != watch.scan:
        return
    current.scan = after.model_dump_json() if after else None
    issues = {row.ref.number: row for row in rows if row.comment_count and not row.is_pull}
    followed = select(Following.number).where(Following.channel == watch.channel, Following.repo_id == watch.repo_id)
    finished = select(LastVerdict.number).where(
        LastVerdict.repo_id == watch.repo_id, col(LastVerdict.state).in_(FINISHED)
    )
    known = set(session.exec(followed.where(col(Following.number).in_(issues))))
    over = set(session.exec(finished.where(col(LastVerdict.number).in_(issues))))
    for number, row in issues.items():
        if number in known or (number in over and not row.is_open):
            continue
        priority = Priority.BACKGROUND if row.is_open else Priority.SPARE
        look = looks.request(session, watch.repo_id, number, now, priority, LookKind.CANDIDATE)
        look.for_scan = True
        if now - row.updated_at < SETTLING:
            look.moved_at = now


def _conclude(session: Session, watch: Watch, can_go_on: bool, now: datetime) -> bool:
    current = session.get(Watch, (watch.channel, watch.repo_id, watch.number))
    repo = session.get(Repository, watch.repo_id)
    if current is None or repo is None or current.had_first_look:
        return False
    scan = Scan.model_validate_json(current.scan) if current.scan else None
    if (scan and scan.phase == "open") or unread(session, repo.id, open_only=True):
        return False
    closed_pending = bool(scan or unread(session, repo.id))
    waiting_since = (scan and scan.open_listed_at) or current.created_at
    if closed_pending and can_go_on and now - waiting_since < _WAIT_FOR_CLOSED:
        return False
    current.had_first_look = True
    here = (col(Following.channel) == watch.channel, col(Following.repo_id) == repo.id)
    halts = [item.row() for item in tasks.followed(session, *here, col(Following.state) == State.HALT)]
    if current.setting and not halts:
        return False  # a host that loses its disk scans at every deploy
    summary = FirstLook(
        rows=(Row(repo_id=repo.id, repo=repo.name, number=WHOLE_REPOSITORY), *halts),
        counts=tasks.counts(session, watch.channel, repo.id),
        unreadable=sum(row.repo_id == repo.id for row in tasks.unreadable(session, watch.channel)),
        closed_pending=closed_pending,
    )
    queue.add(session, watch.channel, summary, now)
    return True
