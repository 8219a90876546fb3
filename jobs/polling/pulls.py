"""Find the task of a pull request that has moved. A feed names no branch, and most pull requests are no task's."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta

from cachetools import LRUCache

from gtp_reader.github.errors import GitHubError
from gtp_reader.github.lookup import Finder
from gtp_reader.github.pacing import Priority
from gtp_reader.github.source import Source
from gtp_reader.protocol.facts import BranchPullsRead, NoStateError, PullRead, Repository
from gtp_reader.protocol.urls import IssueRef
from gtp_reader.read import fetch_for
from jobs.context import Context
from jobs.polling.leads import Lead
from jobs.polling.next_refresh import SETTLING
from jobs.store import refreshes, sightings, watches
from jobs.store.database import Session
from jobs.store.tables import Refresh

# Asking a task's branch is free but takes time. With more tasks than this, the pull request is read, once.
_MOST_TASKS_ASKED = 4
_REMEMBERED_BRANCHES = 5000
# The token serves everyone. At the next try, the search goes on from there.
_MOST_PAGES = 100
# The search goes back this much further, which spares another for a pull request that is a little older.
_MARGIN = timedelta(days=7)


@dataclass(frozen=True)
class _Known:
    branch: str | None
    opened_at: datetime | None
    watched_since: datetime | None
    pulls_by_branch: dict[str, int]


@dataclass(frozen=True)
class _Starts:
    """A repository's Starts from `since` until its watch began. Later ones show in the feed."""

    since: datetime
    issues_by_branch: dict[str, set[int]]


class PullFollower:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._starts: dict[tuple[int, datetime], _Starts] = {}
        # When each task's branch was last found to have no new pull request. One answer serves all that waited.
        self._none_new_at: LRUCache[tuple[int, str], datetime] = LRUCache(_REMEMBERED_BRANCHES)

    async def follow(self, repo: str, refresh: Refresh, priority: Priority) -> Lead:
        """Raises NoStateError."""
        context = self._context
        known = await context.database.read(_known, *refresh.task)
        source = context.source(priority, IssueRef(repo, refresh.number))
        unread = await self._unread_starts(source, repo, refresh.repo_id, known) if refresh.is_closed_pull else {}
        branches = {}
        if (unread and not known.branch) or (known.branch is None and len(known.pulls_by_branch) > _MOST_TASKS_ASKED):
            pull = await fetch_for(source, lambda facts: facts.need(PullRead(repo, refresh.number)))
            branches[refresh.number] = pull.head_ref if pull.head_repo_id == refresh.repo_id else sightings.NO_TASKS
        elif known.branch is None:
            counts = known.pulls_by_branch.items()
            asked = {branch: count for branch, count in counts if refresh.is_recheck or count == 0}
            branches = await self._ask_the_tasks(source, repo, refresh, asked, priority)
            if refresh.number not in branches and len(asked) < len(known.pulls_by_branch):
                return Lead(branches, needs_second_look=True)
        return Lead(branches, unread.get(branches.get(refresh.number) or known.branch or "", set()))

    async def _ask_the_tasks(
        self, source: Source, repo: str, refresh: Refresh, pulls_by_branch: dict[str, int], priority: Priority
    ) -> dict[int, str]:
        listings = self._context.listings(priority, refresh.repo_id, repo)
        began = self._context.clock.now()
        listed_at = (refresh.moved_at or began) + SETTLING

        async def pulls_of(branch: str, count: int) -> dict[int, str]:
            read = BranchPullsRead(repo, branch)
            none_new_at = self._none_new_at.get((refresh.repo_id, branch))
            if none_new_at and listed_at <= none_new_at <= began:
                return {}
            try:
                if not await listings.has_more_pulls(branch, count, self._context.cache):
                    self._none_new_at[refresh.repo_id, branch] = began
                    return {}
            except GitHubError as error:
                raise NoStateError(read.failure(error.kind, error.status, error.reason)) from None
            return {pull.ref.number: branch for pull in await fetch_for(source, lambda facts: facts.need(read))}

        found = await asyncio.gather(*(pulls_of(*item) for item in pulls_by_branch.items()))
        return {number: branch for pulls in found for number, branch in pulls.items()}

    async def _unread_starts(self, source: Source, repo: str, repo_id: int, known: _Known) -> dict[str, set[int]]:
        """Of tasks whose issue was closed before the watch began, which a merge can still halt."""
        context = self._context
        if known.watched_since is None:
            return {}
        since = (known.opened_at or known.watched_since) - timedelta(days=context.lookback_days)
        starts = self._starts.get((repo_id, known.watched_since))
        if starts is None or since < starts.since:
            since -= _MARGIN
            finder = Finder(
                context.github, source, context.lookback_days, context.start_indexes, _MOST_PAGES, Priority.RECHECK
            )
            index = await finder.index(Repository(repo_id, repo, "", private=False), since)
            issues = {branch: {start.issue_number for start in seen.values()} for branch, seen in index.starts.items()}
            starts = self._starts[repo_id, known.watched_since] = _Starts(since, issues)
        if starts.issues_by_branch:
            for branch in await context.database.read(refreshes.known_branches, repo_id, [*starts.issues_by_branch]):
                starts.issues_by_branch.pop(branch, None)
        return dict(starts.issues_by_branch)


def _known(session: Session, repo_id: int, number: int) -> _Known:
    sighting = sightings.get(session, repo_id, number)
    return _Known(
        branch=sighting.branch if sighting else None,
        opened_at=sighting.opened_at if sighting else None,
        watched_since=watches.watched_whole_since(session, repo_id),
        pulls_by_branch=sightings.pulls_by_branch(session, repo_id, _MOST_TASKS_ASKED + 1),
    )
