"""An issue that may be a task costs one request, unless its comments hold a record."""

from datetime import datetime

from gtp_reader.github.source import Source
from gtp_reader.protocol.carrier import has_marker
from gtp_reader.protocol.facts import CommentsRead, Failure
from jobs.context import Context
from jobs.model.timing import Timing
from jobs.polling import attempts
from jobs.store import refreshes, sightings
from jobs.store.database import Session
from jobs.store.tables import Refresh, RefreshKind, TaskId


async def has_no_record(context: Context, source: Source, repo: str, refresh: Refresh, began: datetime) -> bool:
    comments = await source.fetch(CommentsRead(repo.lower(), refresh.number))
    found = comments if isinstance(comments, tuple) else ()
    if any(has_marker(comment.body) for comment in found):
        return False
    # The repository may have turned private, so only comments of which no text is kept are cached.
    if not any(comment.remark for comment in found):
        source.vouch_for(repo)
    result = comments if isinstance(comments, Failure) else len(found)
    await context.database.write(_save, refresh.task, result, began, context.timing)
    return True


def _save(session: Session, asked: TaskId, found: int | Failure, began: datetime, timing: Timing) -> None:
    """`found` is how many comments it has."""
    refresh = refreshes.get(session, *asked)
    if refresh is None or refresh.kind == RefreshKind.TASK:
        return
    if isinstance(found, Failure):
        retire = attempts.may_retire(session, refresh, found, None, began)
        attempts.follow(session, refresh, attempts.fail(refresh, found, None, began, timing, retire=retire))
        return
    plan = attempts.succeed(refresh, began, timing)
    sighting = sightings.get(session, *asked)
    # A replica that has every comment does not lag.
    is_whole = sighting is not None and sighting.comments == found and not attempts.has_moved_since(refresh, began)
    attempts.follow(session, refresh, None if is_whole else plan)
