"""The morning digest: what goes in it, and when it is due."""

from datetime import datetime, timedelta

from sqlalchemy import or_
from sqlmodel import Session, col, select

from gtp_reader.protocol.vocabulary import FINISHED, UNDER_WAY, NextAction, State
from jobs.model.card import Card
from jobs.model.messages import Digest, DigestRow, Row, Section, decode
from jobs.store import channels, outbox, tasks
from jobs.store.tables import Channel, DigestRun, Memory, Outbox, Watch
from jobs.store.tasks import KnownTask

QUIET_AFTER = timedelta(days=1)
# A shorter failure is a hiccup, and the last verdict is shown instead.
_UNREADABLE_AFTER = timedelta(minutes=2)


def compose(session: Session, channel_id: str, now: datetime, covers_from: datetime | None = None) -> Digest:
    channel = session.get(Channel, channel_id)
    since = covers_from or (channel and (channel.last_digest_at or _first_watched(session, channel_id))) or now
    failing = tasks.unreadable(session, channel_id)
    relevant = or_(col(Memory.state).in_({*UNDER_WAY, State.HALT}), col(Memory.changed_at) >= since)
    found = tasks.known(session, col(Memory.channel) == channel_id, relevant)
    known = {(item.repo.id, item.memory.number) for item in found}
    unreadable = {
        (row.repo_id, row.number): _in(Section.UNREADABLE, row)
        for row in failing
        if (row.since and now - row.since >= _UNREADABLE_AFTER)
        or (row.number and (row.repo_id, row.number) not in known)
    }
    named = set(session.exec(select(Watch.repo_id, Watch.number).where(Watch.channel == channel_id)))
    rows = list(unreadable.values())
    for item in found:
        task = (item.repo.id, item.memory.number)
        if task not in unreadable and (row := _place(item, since, now, is_named=task in named)):
            rows.append(row)
    order = list(Section)
    rows.sort(key=lambda row: (order.index(row.section), row.since or now))
    local_date = channels.preferences_of(channel).schedule.local(now).date()
    return Digest(rows=tuple(rows), local_date=local_date, made_at=now, covers_from=since)


def _first_watched(session: Session, channel_id: str) -> datetime | None:
    return session.exec(
        select(Watch.created_at).where(Watch.channel == channel_id).order_by(col(Watch.created_at))
    ).first()


def _in(section: Section, row: Row, **changes: object) -> DigestRow:
    return DigestRow(**dict(row) | changes, section=section)


def _place(item: KnownTask, since: datetime, now: datetime, *, is_named: bool) -> DigestRow | None:
    memory, card = item.memory, item.card
    row, is_recent = item.row(card), memory.changed_at is not None and memory.changed_at >= since
    if row.state in FINISHED:
        return _in(Section.FINISHED, row, since=memory.changed_at)
    if item.repo.archived:
        return None
    if card and not card.issue_open and not is_recent and _is_dismissed(item, card, is_named):
        return None
    if row.state is State.HALT:
        return _in(Section.HALTED, row, since=memory.changed_at)
    if row.state not in UNDER_WAY:
        return None
    if card and card.next_action is NextAction.AWAIT_MERGE:
        return _in(Section.AWAITING_MERGE, row)
    if card and item.last and now - item.last.active_at >= QUIET_AFTER:
        return _in(Section.QUIET, row, since=item.last.active_at)
    return _in(Section.UNDER_WAY, row)


def _is_dismissed(item: KnownTask, card: Card, is_named: bool) -> bool:
    """Closing the issue takes a task out of the digest, unless a merge closed it and a Stop is still owed."""
    if card.state is State.HALT:
        return card.stop_comment is None or not (is_named or item.memory.changed_at)
    return not (is_named or card.pull_merged)


def queue_due_digests(session: Session, now: datetime) -> None:
    for channel in session.exec(select(Channel).where(col(Channel.schedule_set_at).is_not(None))).all():
        with channels.by_itself(session, channel.id, now):
            _queue_if_due(session, channel, now)


def _queue_if_due(session: Session, channel: Channel, now: datetime) -> None:
    preferences = channels.preferences_of(channel)
    if not (preferences.digest and channel.schedule_set_at):
        return
    day, due_at = preferences.schedule.latest(now)
    if due_at <= channel.schedule_set_at or session.get(DigestRun, (channel.id, day)) is not None:
        return
    session.add(DigestRun(channel=channel.id, local_date=day))
    digest = compose(session, channel.id, now, _withdraw_unsent(session, channel.id))
    channel.last_digest_at = now
    if digest.rows:
        outbox.add(session, channel.id, digest.model_copy(update={"local_date": day}), now)


def _withdraw_unsent(session: Session, channel_id: str) -> datetime | None:
    """A channel that was out of reach gets one digest, covering the whole time. Return when that time began."""
    query = select(Outbox).where(
        Outbox.channel == channel_id, Outbox.kind == "digest", col(Outbox.in_doubt_since).is_(None)
    )
    starts = []
    for row in session.exec(query).all():
        if isinstance(old := decode(row.payload), Digest):
            starts.append(old.covers_from)
            session.delete(row)
    return min(starts, default=None)
