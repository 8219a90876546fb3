"""Revalidated reads of one object or of a paged list."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import httpx
from pydantic import TypeAdapter

from gtp_reader.github.cache import Cache, Page
from gtp_reader.github.client import JSON, Client, Reply
from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Priority
from gtp_reader.github.payloads import Payload
from gtp_reader.protocol.facts import FailureKind

T = TypeVar("T")

PAGE_SIZE = 100
MAX_LIST_BYTES = 64 * 2**20
_PAGE_NUMBER = re.compile(r"[?&]page=(\d{1,9})")


@dataclass(frozen=True)
class Endpoint(Generic[T]):
    repo: str
    url: str
    payload: type[Payload[T]]
    # Zero for a single object.
    most_pages: int = 0
    # The key that holds the list, where the reply wraps it in an object.
    list_key: str | None = None
    accept: str = JSON
    too_long: FailureKind = FailureKind.TOO_LARGE

    def facts(self, page: Page) -> list[T]:
        try:
            return [item.fact() for item in _adapter(self.payload).validate_json(page.body)]
        except ValueError:
            raise GitHubError(FailureKind.BAD_REPLY) from None


@cache
def _adapter(payload: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(list[payload])


@dataclass(frozen=True)
class Pages:
    client: Client
    cache: Cache
    priority: Priority

    def recall(self, endpoint: Endpoint[T]) -> list[T]:
        """Raises KeyError unless every page is in the cache."""
        pages = [page for url in self._remembered(endpoint) if (page := self.cache.get(url))]
        if not pages or pages[-1].next_url:
            raise KeyError(endpoint.url)
        return [fact for page in pages for fact in endpoint.facts(page)]

    async def fetch(self, endpoint: Endpoint[T]) -> list[T]:
        """Every page is revalidated, since each has its own ETag; those seen before are asked for at once."""
        urls = self._remembered(endpoint) or [endpoint.url]
        results = await asyncio.gather(*(self.page(endpoint, url) for url in urls), return_exceptions=True)
        early = dict(zip(urls, results, strict=True))
        found, size = list[T](), 0
        url: str | None = endpoint.url
        for _ in range(endpoint.most_pages + 1):
            assert url
            page = early[url] if url in early else await self.page(endpoint, url)
            if isinstance(page, BaseException):
                raise page
            found += endpoint.facts(page)
            size, url = size + len(page.body), page.next_url
            if size > MAX_LIST_BYTES:
                raise GitHubError(FailureKind.TOO_LARGE)
            if url is None and len(found) <= max(endpoint.most_pages * PAGE_SIZE, 1):
                return found
            if url is None:
                break
        raise GitHubError(endpoint.too_long)

    async def page(self, endpoint: Endpoint[T], url: str) -> Page:
        kept = self.cache.get(url)
        etag = kept.etag if kept else None
        reply = await self.client.get(url, endpoint.repo, self.priority, etag=etag, accept=endpoint.accept)
        if kept and reply.status == 304:
            return kept
        if endpoint.most_pages and _page_number(reply.links.get("last", "")) > endpoint.most_pages:
            raise GitHubError(endpoint.too_long)
        page = _reduce(endpoint, url, reply)
        if page.etag:
            self.cache.put(url, page)
        return page

    def _remembered(self, endpoint: Endpoint[T]) -> list[str]:
        urls: list[str] = []
        url: str | None = endpoint.url
        while url and len(urls) <= endpoint.most_pages and (page := self.cache.get(url)):
            urls.append(url)
            url = page.next_url
        return urls


def _reduce(endpoint: Endpoint[T], url: str, reply: Reply) -> Page:
    adapter = _adapter(endpoint.payload)
    unwrap: Callable[[Any], Any] = (
        (lambda value: value[endpoint.list_key]) if endpoint.list_key else lambda value: value
    )
    try:
        value = unwrap(json.loads(reply.content))
        items = adapter.validate_python(value if endpoint.most_pages else [value])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise GitHubError(FailureKind.BAD_REPLY, reply.status) from None
    next_url = reply.links.get("next") if endpoint.most_pages else None
    if next_url is None and len(items) == PAGE_SIZE:
        # A full last page can keep its ETag after another page appears, so always look past it.
        next_url = str(httpx.URL(url).copy_set_param("page", _page_number(url) + 1))
    return Page(reply.headers.get("etag", ""), adapter.dump_json(items, exclude_defaults=True), next_url)


def _page_number(url: str) -> int:
    match = _PAGE_NUMBER.search(url)
    return int(match[1]) if match else 1
