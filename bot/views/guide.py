"""Help, and the App Home."""

from collections.abc import Sequence
from datetime import datetime

from bot.views.card import bold
from bot.views.digest import sections
from bot.views.document import Document, Items, Span, join, paragraph
from bot.views.wording import Words
from jobs.model.messages import DigestRow, Section

_TOPICS = (
    "status",
    "watch",
    "unwatch",
    "list",
    "digest",
    "digest_time",
    "history",
    "report",
    "report_time",
    "check",
    "settings",
)


def help_page(words: Words) -> Document:
    return [
        paragraph(bold(words("help.intro"))),
        Items([words(f"help.{topic}") for topic in _TOPICS]),
        paragraph(words("help.issue"), words("help.threads")),
    ]


def home(words: Words, tasks: Sequence[DigestRow], channels: list[str], now: datetime) -> Document:
    if not tasks:
        first = bold(words("home.all_quiet" if channels else "home.welcome"))
        steps = Items([words(f"home.step_{number}") for number in (1, 2, 3)], numbered=True)
        return [paragraph(first, words("home.what")), steps, paragraph(words("home.more"))]
    halted = sum(row.section is Section.HALTED for row in tasks)
    named = join((Span(f"#{channel}", channel=channel),) for channel in channels[:10])
    first = bold(words("home.halts" if halted else "home.no_halts", count=halted))
    return [paragraph(first, words("home.channels", channels=named)), *sections(words, tasks, now)]
