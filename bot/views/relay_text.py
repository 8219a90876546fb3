"""Messages as text, for services whose markup is not known. Text from GitHub must not ping or link in any of them."""

import re
from dataclasses import dataclass, replace
from urllib.parse import quote

from bot.views import alerts
from bot.views import card as card_view
from bot.views.digest import digest
from bot.views.document import Buttons, Document, Items, Line, Span, Verbatim, join, paragraph
from bot.views.wording import Room, Words
from jobs.delivery.destination import Envelope
from jobs.model.card import Card
from jobs.model.messages import Alert, Digest
from jobs.model.preferences import Preferences
from jobs.model.relays import Transition, Trial

_BREAK = "\N{ZERO WIDTH SPACE}"
# What begins a mention, a tag, an entity or a link's target.
_ACTIVE = re.compile(r"[@<]|&(?=#?\w+;)|\](?=[(\[:])|[:/](?=[/\\])")
# Many services link a bare example.com.
_DOT_IN_A_NAME = re.compile(r"(?<=\S)\.(?=\w)")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>~|]")
_ROOMS = (
    Room(characters=200, items=6, rows=12, links=30),
    Room(characters=120, items=4, rows=5, links=12, names=200),
    Room(characters=80, items=2, rows=2, links=0, names=60, extras=False),
    Room(characters=40, items=1, rows=0, links=0, names=20, extras=False),
)


@dataclass(frozen=True)
class Medium:
    is_markdown: bool = False
    longest_body: int = 4000


def notification(words: Words, message: Transition | Digest | Trial, medium: Medium) -> tuple[str, str]:
    """A title, which holds no free text from GitHub, and the fullest body that fits."""
    task = str(message.card.ref) if isinstance(message, Transition) else ""
    for room in _ROOMS:
        headline, *lines = _lines(_document(replace(words, room=room), message))
        body = _Pen(task, medium.is_markdown).lines(lines)
        if len(body) <= medium.longest_body:
            break
    return _Pen(task).line(join([headline, (Span(task),)])).strip(), body


def summary(words: Words, card: Card) -> str:
    """One line, for a pager."""
    words = replace(words, room=_ROOMS[0])
    title = (words.quoted(card.title),) if card.title else ()
    line = join([(Span(str(card.ref)),), card_view.tokens(card.state, card.halt_reason), title])
    return _Pen(str(card.ref)).line(line)


def description(words: Words, card: Card) -> str:
    return _Pen(str(card.ref)).lines(_lines([card_view.short_halt(words, card)]))


def _document(words: Words, message: Transition | Digest | Trial) -> Document:
    if isinstance(message, Trial):
        return [paragraph(words("relay.test_title"), words("relay.test"))]
    if isinstance(message, Digest):
        return digest(words, message)
    alert = Alert(occasion=message.occasion, card=message.card)
    return alerts.alert(words, alert, Envelope("", "", alert, Preferences()))


def _lines(document: Document) -> list[Line]:
    lines: list[Line] = []
    for block in document:
        if isinstance(block, Verbatim):
            lines += [(Span(text),) for text in block.text.splitlines()]
        elif isinstance(block, Items):
            lines += [(Span("• "), *line) for line in block.lines]
        elif not isinstance(block, Buttons):
            lines += block.lines
    return lines


@dataclass(frozen=True)
class _Pen:
    # The task's own name stays whole, since it stands in commands that people copy.
    task: str
    is_markdown: bool = False

    def lines(self, lines: list[Line]) -> str:
        """Markdown runs single lines together."""
        return ("\n\n" if self.is_markdown else "\n").join(map(self.line, lines))

    def line(self, line: Line) -> str:
        return "".join(map(self._marked_up if self.is_markdown else self._plain, line))

    def _plain(self, span: Span) -> str:
        text = self._defused(span.text)
        if span.url:
            return _inert(span.url) if span.stands_for_url else f"{text} ( {_inert(span.url)} )"
        return f"`{text}`" if span.code else text

    def _marked_up(self, span: Span) -> str:
        text = self._defused(span.text)
        if span.code and not span.url and "`" not in text:
            return f"`{text}`"
        text = _MARKDOWN.sub(r"\\\g<0>", text)
        return f"[{text}]({_inert(span.url)})" if span.url else text

    def _defused(self, text: str) -> str:
        parts = text.split(self.task) if self.task else [text]
        return self.task.join(map(_defused, parts))


def _defused(text: str) -> str:
    """It looks the same."""
    return _DOT_IN_A_NAME.sub(f"{_BREAK}.{_BREAK}", _ACTIVE.sub(rf"\g<0>{_BREAK}", text))


def _inert(url: str) -> str:
    """A branch's or a file's name in an address on GitHub can hold a mention too."""
    return quote(url, safe="%/:#?=")
