"""A stand-in for GitHub's REST API: ETags, paging, redirects, the hourly limit and App sign-in."""

import asyncio
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

import httpx

from bot.demo.github_views import Listing, RepoView
from bot.demo.world import Repo, World

_ROUTE = re.compile(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)")
_PERMISSIONS = dict.fromkeys(("metadata", "issues", "pull_requests", "contents", "checks"), "read")


class GitHub(httpx.AsyncBaseTransport):
    def __init__(self, world: World, hourly_limit: int = 5000) -> None:
        self.world, self.hourly_limit = world, hourly_limit
        self.latency = 0.0
        # The status of every reply while it is set.
        self.outage: int | None = None
        # Called before each request. A response that it returns replaces the usual one.
        self.intercept: Callable[[httpx.Request], httpx.Response | None] | None = None
        # The owners that have installed the App, and what it may do.
        self.installations: list[str] = []
        self.permissions = dict(_PERMISSIONS)
        self.log: list[tuple[int, str]] = []
        self._app_tokens: dict[str, tuple[str, datetime]] = {}
        self._spent = Counter[tuple[str, int]]()

    def charged(self, since: int = 0) -> int:
        return sum(status != 304 for status, _ in self.log[since:])

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await asyncio.sleep(self.latency)
        response = (self.intercept and self.intercept(request)) or self.respond(request)
        self.log.append((response.status_code, request.url.raw_path.decode()))
        return response

    def respond(self, request: httpx.Request) -> httpx.Response:
        if self.outage:
            return _refusal(self.outage)
        if request.url.path.startswith("/app/") or request.url.path.endswith("/installation"):
            return self._sign_in(request)
        if request.method != "GET":
            return _refusal(405)
        token, now = request.headers.get("authorization", "").removeprefix("Bearer "), self.world.clock.now()
        account, expires_at = self._app_tokens.get(token, (token, None))
        if expires_at and expires_at <= now:
            return _refusal(401)
        hour = int(now.timestamp() // 3600)
        if self._spent[account, hour] >= self.hourly_limit:
            response = _refusal(403, "API rate limit exceeded")
        else:
            response = _revalidated(request, self._read(request), token)
            self._spent[account, hour] += response.status_code != 304
        limits = {
            "limit": self.hourly_limit,
            "remaining": self.hourly_limit - self._spent[account, hour],
            "reset": (hour + 1) * 3600,
        }
        response.headers.update({f"x-ratelimit-{name}": str(value) for name, value in limits.items()})
        return response

    def _sign_in(self, request: httpx.Request) -> httpx.Response:
        rows = {
            owner: {"id": number, "account": {"login": owner}, "permissions": self.permissions}
            for number, owner in enumerate(self.installations, 1)
        }
        parts = request.url.path.strip("/").split("/")
        if parts == ["app", "installations"]:
            return httpx.Response(200, json=list(rows.values()))
        if parts[0] == "repos":
            return httpx.Response(200, json=rows[parts[1]]) if parts[1] in rows else _refusal(404)
        token, expires_at = f"ghs_{self.world.serial()}", self.world.clock.now() + timedelta(hours=1)
        self._app_tokens[token] = f"installation {parts[2]}", expires_at
        return httpx.Response(201, json={"token": token, "expires_at": expires_at.isoformat()})

    def _read(self, request: httpx.Request) -> httpx.Response:
        if request.url.path == "/rate_limit":
            return httpx.Response(200, json={"resources": {}})
        path, _, query = request.url.raw_path.decode().partition("?")
        route = _ROUTE.fullmatch(path)
        found = self._find(route[1], route[2]) if route else None
        if not (route and found):
            return _refusal(404)
        (name, repo), rest = found, route[3]
        for fault in repo.faults:
            if re.search(fault.path, f"{rest}?{query}"):
                return _refusal(fault.status)
        if target := self._moved(name, repo, route[1], rest):
            return httpx.Response(301, headers={"location": str(request.url.copy_with(path=target))})
        try:
            value = RepoView(name, repo, dict(request.url.params), len(self.log) + 1).answer(rest)
        except KeyError:
            return _refusal(404)
        if isinstance(value, Listing):
            return _page(value, request.url.copy_with(raw_path=f"/repositories/{repo.id}{rest}?{query}".encode()))
        return httpx.Response(200, content=json.dumps(value))

    def _find(self, asked: str | None, repo_id: str | None) -> tuple[str, Repo] | None:
        repos, wanted = self.world.repos.items(), (asked or "").lower()
        current = next(
            ((name, repo) for name, repo in repos if name.lower() == wanted or str(repo.id) == repo_id), None
        )
        return current or next(((name, repo) for name, repo in repos if wanted in repo.former_names), None)

    def _moved(self, name: str, repo: Repo, asked: str | None, rest: str) -> str | None:
        if asked and asked.lower() != name.lower():
            return f"/repositories/{repo.id}{httpx.URL(rest).path if rest else ''}"
        about = re.fullmatch(r"/issues/(\d+)(.*)", rest)
        issue = repo.issues.get(int(about[1])) if about else None
        if about and issue and issue.moved_to:
            return f"/repositories/{self.world.repos[issue.moved_to[0]].id}/issues/{issue.moved_to[1]}{about[2]}"
        return None


def _refusal(status: int, message: str = "Refused") -> httpx.Response:
    return httpx.Response(status, json={"message": message})


def _page(listing: Listing, url: httpx.URL) -> httpx.Response:
    size, number = min(int(url.params.get("per_page", 30)), 100), int(url.params.get("page", 1))
    rows = [listing.draw(key) for key in listing.keys[(number - 1) * size : number * size]]
    last = (len(listing.keys) + size - 1) // size
    links = [
        f'<{url.copy_set_param("page", page)}>; rel="{rel}"' for rel, page in (("next", number + 1), ("last", last))
    ]
    body = {"total_count": len(listing.keys), listing.wrapper: rows} if listing.wrapper else rows
    return httpx.Response(200, content=json.dumps(body), headers={"link": ", ".join(links)} if number < last else {})


def _revalidated(request: httpx.Request, response: httpx.Response, token: str) -> httpx.Response:
    """As on GitHub, an ETag covers the body and the token, but not the Link header."""
    if response.status_code != 200:
        return response
    etag = f'W/"{hashlib.sha256(token.encode() + response.content).hexdigest()[:32]}"'
    if request.headers.get("if-none-match") == etag:
        return httpx.Response(304, headers={"etag": etag})
    response.headers["etag"] = etag
    return response
