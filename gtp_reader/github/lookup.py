"""Find the task of a branch or a pull request among the repository's comments."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from pydantic import AwareDatetime

from gtp_reader.github import payloads
from gtp_reader.github.cache import Cache
from gtp_reader.github.client import Client
from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Priority
from gtp_reader.github.pages import PAGE_SIZE, Endpoint, Pages
from gtp_reader.github.source import repository_url
from gtp_reader.protocol.facts import Facts, FailureKind, NoStateError, Pull, PullRead, RepoRead, Repository
from gtp_reader.protocol.lookup import Search, SeenStart, branch_named
from gtp_reader.protocol.targets import parse_target
from gtp_reader.protocol.urls import IssueRef, PullRef
from gtp_reader.read import FactSource

MOST_PAGES = 50


class _Row(payloads.Payload[SeenStart | None]):
    id: int
    html_url: str
    body: payloads.Text | None = None
    created_at: AwareDatetime
    user: dict[str, object] | None = None
    author_association: str | None = None

    def fact(self) -> SeenStart | None:
        place = parse_target(self.html_url)
        named = branch_named(self.body or "")
        # The list holds pull requests' comments too, and those are no records.
        if named is None or not isinstance(place, IssueRef):
            return None
        fields = self.model_dump(exclude={"body"}) | {"updated_at": self.created_at}
        comment = payloads.Comment.model_validate(fields).fact()
        return SeenStart(self.id, place.number, *named, comment.author, comment.by_outsider)


@dataclass(frozen=True)
class Finder:
    """Every method raises NoStateError if GitHub cannot be read."""

    client: Client
    source: FactSource
    days: int

    async def pull(self, ref: PullRef) -> tuple[Repository, Pull]:
        repo_read = RepoRead(ref.repo.lower())
        pull_read = PullRead(ref.repo.lower(), ref.number)
        repo, pull = await asyncio.gather(self.source.fetch(repo_read), self.source.fetch(pull_read))
        facts = Facts({repo_read: repo, pull_read: pull})
        return facts.need(repo_read), facts.need(pull_read)

    async def task_of_pull(self, repo: Repository, pull: Pull, *, counts_outsiders: bool = False) -> IssueRef | None:
        search = Search(pull.head_ref, pull.author, pull.head_repo_id != repo.id, counts_outsiders)
        return await self.task(repo, search, pull.created_at)

    async def task(self, repo: Repository, search: Search, opened: datetime) -> IssueRef | None:
        since = opened.astimezone(UTC) - timedelta(days=self.days)
        query = {"sort": "created", "direction": "desc", "since": f"{since:%Y-%m-%dT%H:%M:%SZ}", "per_page": PAGE_SIZE}
        url = f"{repository_url(self.client, repo.name)}/issues/comments?{urlencode(query)}"
        try:
            start = await self._latest(Endpoint(repo.name, url, _Row, most_pages=10**9), search)
        except GitHubError as error:
            raise NoStateError(RepoRead(repo.name).failure(error.kind, error.status, error.reason)) from None
        return IssueRef(repo.name, start.issue_number) if start else None

    async def _latest(self, endpoint: Endpoint[SeenStart | None], search: Search) -> SeenStart | None:
        """The list is newest first, so the first sound Start ends the search."""
        url = endpoint.url
        starts: list[SeenStart] = []
        for _ in range(MOST_PAGES):
            page = await Pages(self.client, Cache(), Priority.COMMAND).page(endpoint, url)
            starts += filter(None, endpoint.facts(page))
            latest = search.latest(starts)
            if page.next_url is None or (latest and latest.is_well_formed):
                return latest
            url = page.next_url
        raise GitHubError(FailureKind.TOO_MANY_COMMENTS)
