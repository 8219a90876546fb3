"""Replies kept for revalidation, cut down to the fields in use."""

from dataclasses import dataclass

from cachetools import LRUCache

DEFAULT_BYTES = 48 * 2**20
# Roughly what an entry takes beyond its ETag and body, its URL included.
_OVERHEAD = 500


@dataclass(frozen=True, slots=True)
class Page:
    etag: str
    body: bytes
    next_url: str | None = None


def _weight(page: Page) -> int:
    return len(page.etag) + len(page.body) + _OVERHEAD


class Cache:
    """Pages by URL, up to `capacity` bytes."""

    def __init__(self, capacity: int = DEFAULT_BYTES) -> None:
        self.pages: LRUCache[str, Page] = LRUCache(capacity, _weight)

    def get(self, url: str) -> Page | None:
        return self.pages.get(url)

    def put(self, url: str, page: Page) -> None:
        self.drop(url)
        if _weight(page) <= self.pages.maxsize / 8:  # one huge reply must not push out all the others
            self.pages[url] = page

    def drop(self, url: str) -> None:
        self.pages.pop(url, None)


class HeldCache(Cache):
    """Reads from another cache, but adds to it only what is released."""

    def __init__(self, shared: Cache) -> None:
        super().__init__(int(shared.pages.maxsize))
        self._shared = shared

    def get(self, url: str) -> Page | None:
        return super().get(url) or self._shared.get(url)

    def drop(self, url: str) -> None:
        super().drop(url)
        self._shared.drop(url)

    def release(self) -> None:
        while self.pages:
            self._shared.put(*self.pages.popitem())
