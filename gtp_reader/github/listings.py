"""A repository's issue lists: the change feed, and the listing that a first scan walks."""

from dataclasses import dataclass

from gtp_reader.github import payloads
from gtp_reader.github.cache import Page
from gtp_reader.github.pages import PAGE_SIZE, Endpoint, Pages
from gtp_reader.github.source import repository_url
from gtp_reader.protocol.facts import Issue, Repository

_ANY_NUMBER_OF_PAGES = 10**9


@dataclass(frozen=True)
class IssuePage:
    url: str
    page: Page
    endpoint: Endpoint[Issue]

    def rows(self) -> list[Issue]:
        """Issues and pull requests. Decoded only on demand, so that an unchanged feed costs nothing more."""
        return self.endpoint.facts(self.page)


@dataclass(frozen=True)
class Listings:
    """Every method raises GitHubError."""

    pages: Pages

    async def repository(self, name: str, repo_id: int) -> Repository:
        """The repository with this id, also after another has taken over its name."""
        client = self.pages.client
        [found] = await self.pages.fetch(Endpoint(name, repository_url(client, name), payloads.Repository))
        if found.id != repo_id:
            by_id = Endpoint(name, f"{client.api_url}/repositories/{repo_id}", payloads.Repository)
            [found] = await self.pages.fetch(by_id)
        return found

    async def recently_updated(self, repo: str, url: str | None = None) -> IssuePage:
        return await self._page(repo, "state=all&sort=updated&direction=desc", url)

    async def oldest_first(self, repo: str, state: str, url: str | None = None) -> IssuePage:
        return await self._page(repo, f"state={state}&sort=created&direction=asc", url)

    async def _page(self, repo: str, query: str, url: str | None) -> IssuePage:
        first = f"{repository_url(self.pages.client, repo)}/issues?{query}&per_page={PAGE_SIZE}"
        endpoint = Endpoint(repo, first, payloads.Issue, _ANY_NUMBER_OF_PAGES)
        return IssuePage(url or first, await self.pages.page(endpoint, url or first), endpoint)
