"""Find which issues and pull requests of a repository have moved."""

from datetime import datetime, timedelta

from pydantic import Field

from gtp_reader.github.listings import IssuePage, Listings
from gtp_reader.protocol.facts import Issue
from jobs.card import Data

# A row may appear this long after the time that it carries.
_OVERLAP = timedelta(minutes=2)


class Cursor(Data):
    """Where the feed was left. It is stored."""

    etag: str = ""
    # The last walk found nothing, so an unchanged first page means an unchanged feed.
    settled: bool = False
    # Rows older than this are known. It trails by one walk, so that every stretch is walked twice
    # and a row that slipped between two pages is met the second time.
    floor: datetime | None = None
    newest: datetime | None = None
    seen: dict[int, str] = Field(default_factory=dict)


def load_cursor(stored: str) -> Cursor:
    try:
        return Cursor.model_validate_json(stored)
    except ValueError:
        return Cursor()  # every row then counts as moved


def _fingerprint(row: Issue) -> str:
    return f"{int(row.updated_at.timestamp())}.{row.comment_count}.{int(row.is_open)}"


async def open_feed(listings: Listings, repo: str) -> Cursor:
    """A cursor at the feed's present end."""
    first = await listings.recently_updated(repo)
    rows = first.rows()
    newest = max((row.updated_at for row in rows), default=None)
    return Cursor(floor=newest and newest - _OVERLAP, newest=newest, seen={r.ref.number: _fingerprint(r) for r in rows})


async def advance(listings: Listings, repo: str, cursor: Cursor, first: IssuePage) -> tuple[Cursor, list[Issue]]:
    """The new cursor, and the rows that moved. `first` is the feed's first page, just read."""
    rows, page = first.rows(), first
    on_first_page = {row.ref.number for row in rows}
    batch = rows
    while page.page.next_url and batch and (cursor.floor is None or batch[-1].updated_at >= cursor.floor):
        page = await listings.recently_updated(repo, page.page.next_url)
        batch = page.rows()
        rows = rows + [row for row in batch if cursor.floor is None or row.updated_at >= cursor.floor]
    latest = {row.ref.number: row for row in reversed(rows)}
    moved = [row for number, row in latest.items() if cursor.seen.get(number) != _fingerprint(row)]
    newest = max((row.updated_at for row in rows), default=None)
    floor = cursor.newest - _OVERLAP if cursor.newest else None
    kept = [
        row for number, row in latest.items() if number in on_first_page or floor is None or row.updated_at >= floor
    ]
    seen = {row.ref.number: _fingerprint(row) for row in kept}
    return Cursor(etag=first.page.etag, settled=not moved, floor=floor, newest=newest, seen=seen), moved
