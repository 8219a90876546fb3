"""An owner's repositories."""

from urllib.parse import quote

from gtp_reader.github import payloads
from gtp_reader.github.auth import TokenAuth
from gtp_reader.github.pages import PAGE_SIZE, Endpoint, Pages
from gtp_reader.protocol.facts import Repository

_MOST_PAGES = 100


class _Account(payloads.Payload[bool]):
    type: str

    def fact(self) -> bool:
        return self.type == "Organization"


async def is_organisation(pages: Pages, owner: str) -> bool:
    """Raises GitHubError, also if there is no such owner."""
    [found] = await pages.fetch(Endpoint(f"{owner}/*", f"{pages.client.api_url}/users/{quote(owner)}", _Account))
    return found


async def repositories_of(pages: Pages, owner: str, *, with_private: bool) -> list[Repository]:
    """All that the credential can see. Raises GitHubError."""

    async def listed(path: str, list_key: str | None = None) -> list[Repository]:
        url = f"{pages.client.api_url}{path}per_page={PAGE_SIZE}"
        return await pages.fetch(Endpoint(f"{owner}/*", url, payloads.Repository, _MOST_PAGES, list_key))

    # Oldest first, so that a new repository changes only the last page.
    order = "sort=created&direction=asc&"
    if await is_organisation(pages, owner):
        return await listed(f"/orgs/{quote(owner)}/repos?{order}")
    found = await listed(f"/users/{quote(owner)}/repos?{order}")
    if with_private and isinstance(pages.client.auth, TokenAuth):  # a person's own list holds only public ones
        found += await listed(f"/user/repos?visibility=private&{order}")
    elif with_private:
        found += await listed("/installation/repositories?", "repositories")
    return list({repo.id: repo for repo in found if repo.name.lower().startswith(f"{owner}/")}.values())
