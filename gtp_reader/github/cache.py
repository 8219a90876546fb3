"""Replies kept for revalidation, cut down to the fields in use."""

from collections import OrderedDict
from dataclasses import dataclass

DEFAULT_BYTES = 48 * 2**20
# Roughly what Python spends on an entry beyond its text.
_OVERHEAD = 400


@dataclass(frozen=True, slots=True)
class Page:
    etag: str
    body: bytes
    next_url: str | None = None


class Cache:
    """Holds at most `capacity` bytes, and forgets the least recently used page first."""

    def __init__(self, capacity: int = DEFAULT_BYTES) -> None:
        self.capacity, self.size = capacity, 0
        self._pages: OrderedDict[str, Page] = OrderedDict()

    def get(self, url: str) -> Page | None:
        if url in self._pages:
            self._pages.move_to_end(url)
        return self._pages.get(url)

    def put(self, url: str, page: Page) -> None:
        self.drop(url)
        if _weight(url, page) > self.capacity // 8:
            return  # one huge reply must not push out all the others
        self._pages[url] = page
        self.size += _weight(url, page)
        self.changed(url, page)
        while self.size > self.capacity:
            self.drop(next(iter(self._pages)))

    def drop(self, url: str) -> None:
        if page := self._pages.pop(url, None):
            self.size -= _weight(url, page)
            self.changed(url, None)

    def changed(self, url: str, page: Page | None) -> None:
        """For a cache that also keeps its pages somewhere else."""


class HeldCache(Cache):
    """Reads from another cache, but adds to it only what is released."""

    def __init__(self, shared: Cache) -> None:
        super().__init__(shared.capacity)
        self._shared = shared

    def get(self, url: str) -> Page | None:
        return super().get(url) or self._shared.get(url)

    def drop(self, url: str) -> None:
        super().drop(url)
        self._shared.drop(url)

    def release(self) -> None:
        while self._pages:
            self._shared.put(*self._pages.popitem())
        self.size = 0


def _weight(url: str, page: Page) -> int:
    return len(url) + len(page.etag) + len(page.body) + _OVERHEAD
