"""The incidents that pagers have open, or will have once their queues are sent."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, select

from jobs.model.card import Card
from jobs.model.relays import Page
from jobs.store import relay_queue, relays
from jobs.store.tables import Incident, Memory


def get(session: Session, memory: Memory) -> Incident | None:
    return session.get(Incident, (memory.channel, memory.repo_id, memory.number))


def of_channel(session: Session, channel: str) -> Sequence[Incident]:
    return session.exec(select(Incident).where(Incident.channel == channel)).all()


def trigger(session: Session, memory: Memory, card: Card, now: datetime) -> None:
    """Open the task's incident, or tell of it again."""
    incident = get(session, memory) or Incident(
        channel=memory.channel,
        repo_id=memory.repo_id,
        number=memory.number,
        opened_at=now,
        told_at=now,
    )
    incident.told_at = now
    session.add(incident)
    page = Page(kind="trigger", incident=incident.key, opened_at=incident.opened_at, card=card, cause=memory.cause)
    relay_queue.add(session, incident, page, now)


def resolve(session: Session, incident: Incident, card: Card | None, now: datetime) -> None:
    page = Page(kind="resolve", incident=incident.key, opened_at=incident.opened_at, card=card)
    relay_queue.add(session, incident, page, now)
    session.delete(incident)


def acknowledge(session: Session, repo_id: int, number: int, now: datetime) -> None:
    """On every pager that knows of such a thing."""
    query = select(Incident).where(Incident.repo_id == repo_id, Incident.number == number)
    for incident in session.exec(query).all():
        rules = relays.rules_of(session, incident.channel)
        if rules and rules.paging and rules.paging.acknowledges:
            page = Page(kind="acknowledge", incident=incident.key, opened_at=incident.opened_at)
            relay_queue.add(session, incident, page, now)
