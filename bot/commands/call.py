"""What a handler is given, and what it returns."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from bot.services import Services
from bot.slack.api import is_external
from bot.views.blocks import View
from bot.views.document import Document, paragraph
from bot.views.wording import Words
from gtp_reader.protocol.targets import RepoRef, parse_target
from gtp_reader.protocol.urls import IssueRef, PullRef
from jobs.messenger import DeliveryError
from jobs.store import channels, tasks
from jobs.store.database import StoreError


@dataclass(frozen=True)
class Call:
    services: Services
    channel: str
    user: str
    # A mention or DM is answered with an ordinary message, which everyone in the channel can read.
    by_message: bool = False
    thread: str | None = None
    trigger: str | None = None
    # Work that the answer need not wait for.
    afterwards: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    # Set once a modal shows the person that work is under way.
    has_window: asyncio.Event = field(default_factory=asyncio.Event)

    async def words(self) -> Words:
        try:
            language = (await self.services.context.database.read(channels.preferences, self.channel)).language
        except StoreError:
            language = None
        return Words(language or self.services.settings.gtp_language)

    async def is_shared(self, *, public: bool) -> bool:
        """Where Slack will not say, an answer that only the caller sees is safe, and any other is not."""
        try:
            return is_external(await self.services.slack.channel(self.channel))
        except DeliveryError:
            return public or self.by_message


@dataclass(frozen=True)
class Answer:
    view: View
    public: bool = False


class RefusedError(Exception):
    """Ends a handler with an answer that only the caller sees."""

    def __init__(self, view: View) -> None:
        self.answer = Answer(view)


def _sentence(key: str, values: dict[str, object], words: Words) -> Document:
    return [paragraph(words(key, **values))]


def saying(key: str, /, **values: object) -> View:
    return partial(_sentence, key, values)


def refusal(key: str, /, **values: object) -> RefusedError:
    return RefusedError(saying(key, **values))


async def issue_or_repo(call: Call, verb: str, arguments: list[str]) -> IssueRef | RepoRef:
    if not arguments:
        database = call.services.context.database
        here = await database.read(tasks.in_thread, call.channel, call.thread) if call.thread else None
        if not here:
            raise refusal("command.needs_issue", verb=verb)
        return IssueRef(here.repo.name, here.following.number)
    target = parse_target(arguments[0])
    if target is None:
        raise refusal("command.not_an_issue", verb=verb, text=arguments[0])
    if isinstance(target, PullRef):
        raise refusal("command.is_a_pull", verb=verb, url=target.url)
    if any(parse_target(extra) not in (None, target) for extra in arguments[1:]):
        raise refusal("command.one_at_a_time", verb=verb)
    return target


async def issue(call: Call, verb: str, arguments: list[str]) -> IssueRef:
    target = await issue_or_repo(call, verb, arguments)
    if isinstance(target, RepoRef):
        raise refusal("command.is_a_repo", verb=verb, repo=target.repo)
    return target
