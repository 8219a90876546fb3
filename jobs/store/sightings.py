"""What deliveries and reads have shown of issues and pull requests, which spares reading them again."""

from datetime import datetime, timedelta

from sqlalchemy import delete, exists, func
from sqlmodel import Session, col, select

from gtp_reader.protocol.vocabulary import FINISHED, State
from jobs.store.tables import LastDelivery, LastVerdict, Repository, Sighting

# The branch of a pull request of which it is known only that it is no task's.
NO_TASKS = ""
_KEEP = timedelta(days=2)


def get(session: Session, repo_id: int, number: int) -> Sighting | None:
    return session.get(Sighting, (repo_id, number))


def note(session: Session, repo_id: int, number: int, now: datetime) -> Sighting:
    sighting = get(session, repo_id, number) or Sighting(repo_id=repo_id, number=number, at=now)
    sighting.at = now
    session.add(sighting)
    return sighting


def pulls_by_branch(session: Session, repo_id: int, most: int) -> dict[str, int]:
    """For the branches of up to `most` tasks that a new pull request could change, how many are known."""
    known = select(func.count()).where(Sighting.repo_id == repo_id, Sighting.branch == LastVerdict.branch)
    query = select(LastVerdict.branch, known.scalar_subquery()).where(
        LastVerdict.repo_id == repo_id, col(LastVerdict.branch).is_not(None), col(LastVerdict.state).not_in(FINISHED)
    )
    return {branch: count for branch, count in session.exec(query.distinct().limit(most)) if branch}


def note_delivery(session: Session, repo_id: int, updated_at: datetime, now: datetime) -> None:
    """Deliveries come in any order."""
    last = session.get(LastDelivery, repo_id)
    newest = max(updated_at, last.newest) if last else updated_at
    session.merge(LastDelivery(repo_id=repo_id, at=now, newest=newest))


def last_deliveries(session: Session) -> dict[int, LastDelivery]:
    return {last.repo_id: last for last in session.exec(select(LastDelivery))}


def last_and_newest(session: Session, repo_id: int) -> dict[int, LastDelivery]:
    """Of `last_deliveries`, this repository's and the newest of all."""
    newest = session.exec(select(LastDelivery).order_by(col(LastDelivery.at).desc()).limit(1)).first()
    return {last.repo_id: last for last in (newest, session.get(LastDelivery, repo_id)) if last}


def prune(session: Session, now: datetime) -> None:
    same_branch = col(LastVerdict.branch) == col(Sighting.branch)
    # Nothing else would lead the merge of a stopped task's pull request to it.
    can_change = col(LastVerdict.state) != State.DONE
    is_a_tasks = exists().where(col(LastVerdict.repo_id) == col(Sighting.repo_id), same_branch, can_change)
    session.exec(delete(Sighting).where(col(Sighting.at) < now - _KEEP, ~is_a_tasks))
    session.exec(delete(LastDelivery).where(col(LastDelivery.repo_id).not_in(select(Repository.id))))
