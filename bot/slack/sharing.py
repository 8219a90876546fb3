"""Which channels outsiders can read, found out within Slack's allowance of about 50 `conversations.info` a minute."""

import asyncio
import math
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from bot.slack.api import SlackApi, is_external
from gtp_reader.clock import Clock
from jobs.delivery.destination import DeliveryError, FaultKind

_MINUTE = 60
# A stale "not shared" would show private work to outsiders, so it lasts only for a burst of posts.
_BURST_SECONDS = 2
# An answer that may be old lasts this long for each of its kind, so renewing them all takes ten calls a minute.
_SECONDS_PER_CHANNEL = 6
# Past this many calls in a minute, one list of all the bot's channels answers instead. The rest is left to commands.
_CROWD = 15


@dataclass(frozen=True)
class _Answer:
    is_shared: bool
    at: float


class Sharing:
    def __init__(self, slack: SlackApi, clock: Clock) -> None:
        self._slack = slack
        self._clock = clock
        self._answers: dict[str, _Answer] = {}
        self._asked_at = deque([-math.inf] * _CROWD, maxlen=_CROWD)
        self._listed_at = -math.inf
        self._listing = asyncio.Lock()

    async def is_shared(self, channel: str) -> bool:
        """Fresh enough to post on. Raises DeliveryError."""
        if self._is_crowded() and not self._fresh(channel):
            await self._list_all()
        answer = self._fresh(channel) or await self._ask(channel)
        return answer.is_shared

    async def was_shared(self, channel: str) -> bool:
        """The more channels there are, the older this may be. Raises DeliveryError."""
        answer = self._answers.get(channel)
        if answer and self._age(answer) < _SECONDS_PER_CHANNEL * len(self._answers):
            return answer.is_shared
        if not self._is_crowded():
            return await self.is_shared(channel)
        await self._list_all()
        if answer := self._fresh(channel):
            return answer.is_shared
        raise DeliveryError(FaultKind.RATE_LIMITED, "ratelimited", _MINUTE)

    def _age(self, answer: _Answer) -> float:
        return self._clock.monotonic() - answer.at

    def _fresh(self, channel: str) -> _Answer | None:
        answer = self._answers.get(channel)
        if answer is None:
            return None
        lifetime = _BURST_SECONDS
        if answer.is_shared:
            shared = sum(other.is_shared for other in self._answers.values())
            lifetime = max(_MINUTE, _SECONDS_PER_CHANNEL * shared)
        return answer if self._age(answer) < lifetime else None

    def _is_crowded(self) -> bool:
        return self._clock.monotonic() - self._asked_at[0] < _MINUTE

    async def _ask(self, channel: str) -> _Answer:
        began = self._clock.monotonic()
        self._asked_at.append(began)
        try:
            is_shared = is_external(await self._slack.channel(channel))
        except DeliveryError as error:
            if error.kind is not FaultKind.NOT_PERMITTED:
                raise
            is_shared = True
        self._answers[channel] = _Answer(is_shared, began)
        return self._answers[channel]

    async def _list_all(self) -> None:
        async with self._listing:
            if self._clock.monotonic() - self._listed_at < _BURST_SECONDS:
                return
            with suppress(DeliveryError):  # each channel can still be asked about
                async for channel in self._slack.channels():
                    if "is_ext_shared" in channel:
                        self._answers[channel["id"]] = _Answer(is_external(channel), self._clock.monotonic())
            self._listed_at = self._clock.monotonic()
