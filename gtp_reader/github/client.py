"""GET requests to GitHub's REST API, with redirects, retries and rate limits."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass
from types import TracebackType
from typing import Self

import httpx

from gtp_reader.clock import Clock
from gtp_reader.github.auth import Auth, Identity
from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Budget, Pacer, Priority
from gtp_reader.protocol.facts import FailureKind

JSON = "application/vnd.github+json"
# A page of 100 comments of the largest size fits.
MAX_REPLY_BYTES = 32 * 2**20
_MAX_REPLY_SECONDS = 30
_MAX_REDIRECTS = 3
_LONGEST_REASON = 300
_RETRY_DELAYS = (0.2, 0.8)
_REDIRECTS = (301, 302, 307, 308)
_KINDS = {
    401: FailureKind.UNAUTHORIZED,
    403: FailureKind.FORBIDDEN,
    404: FailureKind.NOT_FOUND,
    410: FailureKind.GONE,
    429: FailureKind.RATE_LIMITED,
    451: FailureKind.FORBIDDEN,
}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    content: bytes
    links: dict[str, str]


def error_for(status: int, headers: Mapping[str, str], content: bytes) -> GitHubError:
    limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    if status == 403 and (limited or b"rate limit" in content[:2000].lower()):
        return GitHubError(FailureKind.RATE_LIMITED, status)
    kind = FailureKind.SERVER_ERROR if status >= 500 else _KINDS.get(status, FailureKind.BAD_REPLY)
    return GitHubError(kind, status, _reason_in(content) if kind is FailureKind.FORBIDDEN else None)


def _reason_in(content: bytes) -> str | None:
    try:
        message = json.loads(content)["message"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not isinstance(message, str):
        return None
    printable = "".join(character if character.isprintable() else " " for character in message[:_LONGEST_REASON])
    return printable.strip() or None


class Client:
    def __init__(
        self, http: httpx.AsyncClient, api_url: str, auth: Auth, pacer: Pacer, clock: Clock, patience: float
    ) -> None:
        """A command waits up to `patience` seconds for a rate limit to lift. Other requests fail at once."""
        self.api_url, self.auth, self.clock = api_url, auth, clock
        self._http, self._pacer, self._patience = http, pacer, patience
        self._origin = _origin(httpx.URL(api_url))
        self.charged = self.free = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._http.aclose()

    async def get(
        self, url: str, repo: str, priority: Priority, *, etag: str | None = None, accept: str = JSON
    ) -> Reply:
        """A 200, or a 304 for `etag`. Anything else raises GitHubError. `repo` selects the credential."""
        headers = {"Accept": accept} | ({"If-None-Match": etag} if etag else {})
        for delay in _RETRY_DELAYS:
            identity = await self.auth.identity(repo)
            token = identity.token
            try:
                return await self._follow(url, headers, identity, priority)
            except GitHubError as error:
                if error.kind in (FailureKind.NETWORK, FailureKind.SERVER_ERROR):
                    await self.clock.sleep(delay)
                elif not self._may_pass(error, token, priority):
                    raise
        return await self._follow(url, headers, await self.auth.identity(repo), priority)

    def _may_pass(self, error: GitHubError, token: str | None, priority: Priority) -> bool:
        if error.kind is FailureKind.UNAUTHORIZED:
            return self.auth.refused(token)
        return error.kind is FailureKind.RATE_LIMITED and priority is Priority.COMMAND

    async def _follow(self, url: str, headers: dict[str, str], identity: Identity, priority: Priority) -> Reply:
        target = self._own(url)
        for _ in range(_MAX_REDIRECTS + 1):
            reply = await self._send(target, headers, identity, priority)
            if reply.status == 200 or (reply.status == 304 and "If-None-Match" in headers):
                identity.budget.served()
                return reply
            if reply.status not in _REDIRECTS:
                error = error_for(reply.status, reply.headers, reply.content)
                if error.kind is FailureKind.RATE_LIMITED:
                    identity.budget.block(reply.headers, self.clock.now().timestamp())
                raise error
            target = self._own(reply.headers.get("location", ""), target)
        raise GitHubError(FailureKind.BAD_REPLY)

    def _own(self, url: str, base: httpx.URL | None = None) -> httpx.URL:
        """The token goes only to its own API, wherever a redirect or a Link points."""
        try:
            target = base.join(url) if base else httpx.URL(url)
        except (httpx.InvalidURL, ValueError):
            raise GitHubError(FailureKind.BAD_REPLY) from None
        if _origin(target) != self._origin or target.userinfo:
            raise GitHubError(FailureKind.BAD_REPLY)
        return target

    async def _send(self, url: httpx.URL, headers: dict[str, str], identity: Identity, priority: Priority) -> Reply:
        await self._wait_out_limit(identity.budget, priority)
        async with self._pacer.slot(priority):
            if self.clock.now().timestamp() < identity.budget.blocked_until:  # refused while this one was queued
                raise GitHubError(FailureKind.RATE_LIMITED)
            signed = headers | ({"Authorization": f"Bearer {identity.token}"} if identity.token else {})
            try:
                async with asyncio.timeout(_MAX_REPLY_SECONDS), self._http.stream("GET", url, headers=signed) as reply:
                    content = await _bounded_content(reply)
            except (httpx.HTTPError, TimeoutError):
                raise GitHubError(FailureKind.NETWORK) from None
        identity.budget.note(reply.headers)
        is_free = reply.status_code == 304 and identity.token is not None
        self.free += is_free
        self.charged += not is_free
        links = {rel: link["url"] for rel, link in reply.links.items() if rel} if "link" in reply.headers else {}
        return Reply(reply.status_code, reply.headers, content, links)

    async def _wait_out_limit(self, budget: Budget, priority: Priority) -> None:
        now = self.clock.now().timestamp()
        if budget.allows(priority, now):
            return
        if priority is not Priority.COMMAND or budget.blocked_until - now > self._patience:
            raise GitHubError(FailureKind.RATE_LIMITED)
        await self.clock.sleep(budget.blocked_until - now + 0.01)


async def _bounded_content(reply: httpx.Response) -> bytes:
    content = bytearray()
    async for chunk in reply.aiter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise GitHubError(FailureKind.TOO_LARGE, reply.status_code)
    return bytes(content)


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port
