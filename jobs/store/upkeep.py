"""Pruning, the heartbeat, and the figures that monitoring shows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from jobs.store.tables import Channel, DigestRun, LastVerdict, Outbox, Repository, Seen

KEEP_UNSENT = timedelta(days=90)
_KEEP_EVENTS = timedelta(days=1)
_KEEP_DIGEST_RUNS = timedelta(days=30)


@dataclass(frozen=True)
class Figures:
    outbox_depth: int
    oldest_queued_at: datetime | None
    paused_channels: int
    failing_repositories: dict[str, int]
    tasks_by_state: dict[str, int]


def heartbeat(session: Session, now: datetime) -> None:
    session.merge(Seen(key="heartbeat", at=now))


def is_first_sighting(session: Session, event_id: str, now: datetime) -> bool:
    if session.get(Seen, f"event:{event_id}"):
        return False
    session.add(Seen(key=f"event:{event_id}", at=now))
    return True


def prune(session: Session, now: datetime) -> int:
    """Return how many unsent messages were given up. A sent one is deleted at once."""
    session.exec(delete(Seen).where(col(Seen.at) < now - _KEEP_EVENTS))
    session.exec(delete(DigestRun).where(col(DigestRun.local_date) < (now - _KEEP_DIGEST_RUNS).date()))
    return session.exec(delete(Outbox).where(col(Outbox.created_at) < now - KEEP_UNSENT)).rowcount


def figures(session: Session) -> Figures:
    oldest = session.exec(select(Outbox.created_at).order_by(col(Outbox.position)).limit(1)).first()
    failures = select(Repository.failure, func.count()).group_by(col(Repository.failure))
    return Figures(
        outbox_depth=session.exec(select(func.count()).select_from(Outbox)).one(),
        oldest_queued_at=oldest,
        paused_channels=session.exec(select(func.count()).where(col(Channel.paused_by).is_not(None))).one(),
        failing_repositories={kind: count for kind, count in session.exec(failures) if kind},
        tasks_by_state=dict(
            session.exec(select(LastVerdict.state, func.count()).group_by(col(LastVerdict.state))).all()
        ),
    )
