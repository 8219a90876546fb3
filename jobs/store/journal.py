"""Write the journal."""

from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlmodel import Session, col, select

from gtp_reader.protocol.vocabulary import State
from jobs.model.card import Card, Specifics
from jobs.store.tables import EntryKind, JournalEntry

KEEP = timedelta(days=400)


def latest(session: Session, repo_id: int, number: int) -> JournalEntry | None:
    """The entry that gave the task its present state."""
    here = (JournalEntry.repo_id == repo_id, JournalEntry.number == number, JournalEntry.kind != EntryKind.TAKEN)
    return session.exec(select(JournalEntry).where(*here).order_by(col(JournalEntry.id).desc())).first()


def note_state(session: Session, card: Card, key: str, previous: State | None, now: datetime) -> None:
    """Without a previous state it was only found so. Channels confirm a change one by one, and the first counts."""
    assert card.repo_id and card.state
    last = latest(session, card.repo_id, card.number)
    if last and last.key == key:
        return
    specifics = Specifics(**{name: getattr(card, name) for name in Specifics.model_fields})
    entry = JournalEntry(
        at=now,
        kind=EntryKind.CHANGED if previous else EntryKind.FOUND,
        repo_id=card.repo_id,
        repo=card.repo,
        private=card.private,
        number=card.number,
        title=card.title,
        previous_state=previous,
        state=card.state,
        key=key,
        reason=card.halt_reason,
        cause=key.split(":")[2] if card.state is State.HALT else None,
        specifics=specifics.model_dump_json(exclude_defaults=True),
    )
    session.add(entry)


def note_taken(session: Session, repo_id: int, number: int, channel: str, user: str, now: datetime) -> None:
    if halt := latest(session, repo_id, number):
        taken = {
            "id": None,
            "at": now,
            "kind": EntryKind.TAKEN,
            "previous_state": None,
            "user": user,
            "channel": channel,
        }
        session.add(JournalEntry.model_validate(halt.model_dump() | taken))


def prune(session: Session, now: datetime) -> None:
    session.exec(delete(JournalEntry).where(col(JournalEntry.at) < now - KEEP))
