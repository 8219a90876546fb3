"""A webhook is only a hint to read a task now. Polling finds the same change anyway."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from jobs.context import Context
from jobs.looking import Looker
from jobs.store import looks
from jobs.store.tables import Look, Repository


@dataclass(frozen=True)
class Hint:
    repo_id: int
    issue: int | None = None
    branch: str | None = None
    commit: str | None = None


async def take_hint(context: Context, looker: Looker, hint: Hint) -> None:
    repo, woken = await context.database.write(_wake, hint, context.clock.now())
    if repo and context.guard.allows(repo.name, private=repo.private):
        await asyncio.gather(*(looker.look_now(repo.name, look) for look in woken))


def _wake(session: Session, hint: Hint, now: datetime) -> tuple[Repository | None, list[Look]]:
    repo, woken = session.get(Repository, hint.repo_id), []
    if repo and hint.issue:
        woken += looks.wake_issue(session, repo.id, hint.issue, now)
    if repo and hint.branch:
        woken += looks.wake_branch(session, repo.id, hint.branch, now)
    if repo and hint.commit:
        woken += looks.wake_commit(session, repo.id, hint.commit, now)
    return repo, woken
