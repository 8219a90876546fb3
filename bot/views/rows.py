"""Lists of tasks: the first few in full, the rest by number."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from bot.views.card import tokens
from bot.views.document import Dense, Document, Items, Line, Span, join
from bot.views.wording import Words, safe_url
from gtp_reader.protocol.vocabulary import NextAction, State
from jobs.messages import Row

R = TypeVar("R", bound=Row)

_TITLE = 70


def task_list(
    words: Words,
    rows: Sequence[R],
    detail: Callable[[R], Line],
    *,
    in_full: int | None = None,
    tag: Callable[[R], str] = lambda row: "",
) -> Document:
    shown = words.room.rows if in_full is None else in_full
    if len(rows) == shown + 1 and shown:
        shown += 1  # one number by itself would look like a mistake
    document: Document = [Items([_line(words, row, detail(row)) for row in rows[:shown]])]
    if rest := rows[shown:]:
        document.append(Dense(_numbers(words, rest, tag, is_rest=bool(shown))))
    return document


def _line(words: Words, row: Row, detail: Line) -> Line:
    short = replace(words, room=replace(words.room, characters=min(words.room.characters, _TITLE)))
    name = join([(Span(row.name, url=safe_url(row.url)),), (short.quoted(row.title),) if row.title else ()])
    return join([name, detail], "\n")


def _numbers(words: Words, rows: Sequence[R], tag: Callable[[R], str], *, is_rest: bool) -> list[Line]:
    named, by_repo = rows[: words.room.names], dict[str, list[Line]]()
    for row in sorted(named, key=lambda row: (row.repo, row.number)):
        number = Span(f"#{row.number}" if row.number else "/", url=safe_url(row.url) if words.room.links else None)
        by_repo.setdefault(row.repo, []).append(join([(number,), (Span(tag(row)),) if tag(row) else ()]))
    lines = [words("list.in_repo", repo=(Span(repo),), numbers=join(parts, ", ")) for repo, parts in by_repo.items()]
    if len(rows) > len(named):
        lines.append(words("list.more", count=len(rows) - len(named)))
    return [words("list.the_rest", count=len(rows)), *lines] if is_rest else lines


def state_detail(words: Words, row: Row, now: datetime | None = None) -> Line:
    """Where the task stands, in a few words."""
    parts = [join([tokens(row.state, row.halt_reason), _gist(words, row)])]
    if now and row.since and row.state not in (State.DONE, State.STOPPED):
        parts.append(
            words("row.lasting" if row.state is State.HALT else "row.age", age=words.duration(now - row.since))
        )
    if row.state is State.HALT and row.owner:
        parts.append(words("row.owner", user=row.owner))
    return join(parts, " · ")


def _gist(words: Words, row: Row) -> Line:
    if row.halt_reason:
        return words(f"gist.{row.halt_reason}", url=row.primary_url)
    if row.next_action in (None, NextAction.INSPECT_HALT):
        return ()
    return words(f"gist.{row.next_action}", url=row.primary_url)


def failure_detail(words: Words, row: Row, now: datetime | None = None) -> Line:
    why = words(row.why or "failure.bad_reply", subject=row.subject or "issue")
    return join([why, words("row.lasting", age=words.duration(now - row.since)) if now and row.since else ()], " · ")
