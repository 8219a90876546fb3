"""Get an answer back to the person who asked."""

from collections.abc import Callable

import structlog

from bot.commands.call import Answer, Call
from bot.commands.dispatch import Reply
from bot.slack.api import NO_UNFURLING, Json
from bot.views import blocks
from jobs.delivery.destination import DeliveryError, FaultKind

log = structlog.get_logger()

_RENDERINGS: tuple[Callable[[blocks.View, str], Json], ...] = (blocks.message, blocks.plain_message)
_LONGEST_WAIT = 30


def through_url(call: Call, url: str, *, replace: bool = False) -> Reply:
    async def reply(answer: Answer) -> None:
        language = (await call.words()).language
        options = {"response_type": "in_channel" if answer.public else "ephemeral", "replace_original": replace}
        thread = {"thread_ts": call.thread} if call.thread else {}
        for render in _RENDERINGS:
            status = await call.services.slack.respond(
                url, render(answer.view, language) | options | thread | NO_UNFURLING
            )
            if status == 200:
                return
            log.warning("Slack refused an answer", status=status)

    return reply


def as_message(call: Call, thread: str | None, *, only_for_user: bool = False) -> Reply:
    async def reply(answer: Answer) -> None:
        slack, language = call.services.slack, (await call.words()).language
        method, audience = (
            ("chat.postEphemeral", {"user": call.user}) if only_for_user else ("chat.postMessage", NO_UNFURLING)
        )
        renderings = list(_RENDERINGS)
        for _ in range(3):
            try:
                await slack.call(
                    method, channel=call.channel, thread_ts=thread, **audience, **renderings[0](answer.view, language)
                )
                return
            except DeliveryError as error:
                log.warning("Slack refused an answer", cause=error.code)
                if error.kind is FaultKind.RATE_LIMITED and error.retry_after <= _LONGEST_WAIT:
                    await call.services.context.clock.sleep(error.retry_after)
                elif error.kind is FaultKind.REFUSED and len(renderings) > 1:
                    renderings.pop(0)
                else:
                    return

    return reply
