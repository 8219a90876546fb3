"""The answer to `/gtp list`."""

from collections.abc import Callable
from datetime import timedelta

from bot.views.card import bold
from bot.views.document import Document, Line, join, paragraph
from bot.views.messages import state_counts
from bot.views.preferences import schedule_line
from bot.views.rows import failure_detail, state_detail, task_list
from bot.views.wording import Words
from gtp_reader.protocol.vocabulary import State
from jobs.messages import Row
from jobs.overview import Overview


def overview(words: Words, found: Overview, period: float, *, is_stretched: bool) -> Document:
    total = len(found.repos) + len(found.issues) + len(found.hidden)
    if not total:
        return [paragraph(words("overview.nothing"))]

    def repo_detail(row: Row) -> Line:
        scanning = words("overview.scanning", count=found.unread[row.repo_id]) if row.repo_id in found.unread else ()
        return join(
            [
                state_counts(words, found.counts[row.repo_id])
                if found.counts[row.repo_id]
                else words("overview.no_tasks"),
                scanning,
            ],
            " · ",
        )

    def section(name: str, rows: list[Row], detail: Callable[[Row], Line]) -> Document:
        return [paragraph(bold(words(f"overview.{name}"))), *task_list(words, rows, detail)] if rows else []

    preferences = found.preferences
    every = words("time.seconds", count=round(period)) if period < 120 else words.duration(timedelta(seconds=period))
    footer = paragraph(
        words("overview.digest", when=schedule_line(words, preferences.schedule))
        if preferences.digest
        else words("overview.no_digest"),
        words("overview.stretched" if is_stretched else "overview.period", every=every),
        words("overview.paused", cause=found.paused_by) if found.paused_by else None,
    )
    issues = sorted(found.issues, key=lambda row: row.state is not State.HALT)
    return [
        paragraph(bold(words("overview.headline", count=total))),
        *section("repos", found.repos, repo_detail),
        *section("issues", issues, lambda row: state_detail(words, row)),
        *section("muted", found.muted, lambda row: ()),
        *section("unreadable", found.unreadable, lambda row: failure_detail(words, row)),
        *section("hidden", found.hidden, lambda row: words("overview.hidden_why")),
        footer,
    ]
