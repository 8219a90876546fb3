"""What is stored about the tasks that channels follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func
from sqlmodel import Session, col, select

from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import FailureKind
from gtp_reader.protocol.vocabulary import State
from jobs.model.card import Card, failure_key
from jobs.model.messages import RootUpdate, Row, row_of
from jobs.store import outbox, refreshes, watches
from jobs.store.refreshes import same_task
from jobs.store.tables import Following, LastVerdict, Look, LookKind, Repository, Watch


@dataclass(frozen=True)
class Followed:
    following: Following
    repo: Repository
    last: LastVerdict | None

    @property
    def card(self) -> Card | None:
        """None while the last verdict is missing, or differs from what the channel was told."""
        return card_of(self.last) if self.last and self.last.state == self.following.state else None

    def row(self, card: Card | None = None) -> Row:
        following, card = self.following, card or self.card
        if card:
            return row_of(card, repo=self.repo.name, owner=following.owner)
        state = State(following.state)
        return Row(
            repo_id=self.repo.id, repo=self.repo.name, number=following.number, state=state, owner=following.owner
        )


def card_of(last: LastVerdict) -> Card | None:
    try:
        return Card.model_validate_json(last.card)
    except ValueError:
        return None  # a damaged row is written anew at the next read


def followed(session: Session, *conditions: ColumnElement[bool]) -> list[Followed]:
    query = (
        select(Following, Repository, LastVerdict)
        .join(Repository, col(Repository.id) == Following.repo_id)
        .outerjoin(LastVerdict, same_task(LastVerdict, Following))
        .where(*conditions)
        .order_by(col(Repository.name), col(Following.number))
    )
    return [Followed(*row) for row in session.exec(query)]


def in_thread(session: Session, channel: str, thread_ts: str) -> Followed | None:
    found = followed(session, col(Following.channel) == channel, col(Following.thread_ts) == thread_ts)
    return found[0] if found else None


def counts(session: Session, channel: str, repo_id: int) -> dict[State, int]:
    query = select(Following.state, func.count()).where(Following.channel == channel, Following.repo_id == repo_id)
    return {State(state): count for state, count in session.exec(query.group_by(col(Following.state)))}


def unreadable(session: Session, channel: str) -> list[Row]:
    """The channel's repositories that cannot be read, and its tasks elsewhere that have no state."""
    repos = select(Repository).join(Watch).where(Watch.channel == channel, col(Repository.failure).is_not(None))
    rows = [_failing(repo, 0, repo, "repository") for repo in session.exec(repos.distinct())]
    query = (
        select(Look, Repository)
        .join(Repository, col(Repository.id) == Look.repo_id)
        .where(col(Look.failing_since).is_not(None), Look.kind != LookKind.PULL, col(Repository.failure).is_(None))
        .where(watches.covers(channel, Look.repo_id, Look.number))
        .order_by(col(Repository.name), col(Look.number))
    )
    found: Sequence[tuple[Look, Repository]] = session.exec(query).all()
    return rows + [_failing(repo, look.number, look, look.failure_subject) for look, repo in found]


def _failing(repo: Repository, number: int, failed: Repository | Look, subject: str | None) -> Row:
    return Row(
        repo_id=repo.id,
        repo=repo.name,
        number=number,
        why=failure_key(failed.failure or FailureKind.BAD_REPLY, subject, failed.failure_reason),
        subject=subject,
        reason=failed.failure_reason,
        since=failed.failing_since,
    )


def take_halt(
    session: Session, channel: str, repo_id: int, number: int, key: str, user: str, now: datetime
) -> str | None:
    """Put the user's name on the halt. Return who has it, or None if that halt is not the task's present one."""
    following = session.get(Following, (channel, repo_id, number))
    if following is None or following.key != key or following.state != State.HALT:
        return None
    if following.owner is None:
        following.owner, following.remind_at = user, None
        last = session.get(LastVerdict, (repo_id, number))
        card = card_of(last) if last and not following.unconfirmed_key else None
        if card and card.state is State.HALT:
            outbox.add(session, channel, RootUpdate(card=card, task_key=key), now)
        elif following.root_signature:
            # The last verdict is not what the channel was told. The next read draws the root.
            following.root_signature = ""
            refreshes.request(session, repo_id, number, now, Priority.POLL)
    return following.owner


def standing(session: Session, channel: str, repo_id: int, number: int, key: str) -> tuple[bool, str | None]:
    """Whether the channel watches the task, and who has taken the halt with that key."""
    following = session.get(Following, (channel, repo_id, number))
    owner = following.owner if following and following.key == key else None
    return watches.is_watching(session, channel, repo_id, number), owner
