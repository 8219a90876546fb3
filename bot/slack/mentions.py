"""Commands typed as messages: a mention, which also works in a thread, or a DM."""

import re
from contextlib import suppress

from bot.commands.call import Answer, Call, saying
from bot.commands.dispatch import run_command
from bot.services import Services
from bot.slack.api import Json
from bot.slack.outsiders import is_outsider
from bot.slack.replies import as_message
from jobs.store import upkeep
from jobs.store.database import StoreError

_MENTION = re.compile(r"<@[A-Z0-9]+(?:\|[^<>]*)?>[:,]?")


async def on_message(services: Services, body: Json) -> None:
    event = body["event"]
    is_dm = event.get("channel", "").startswith("D") or event.get("channel_type") == "im"
    is_from_a_person = event.get("user") and not event.get("bot_id")
    is_new = event.get("subtype") in (None, "thread_broadcast", "file_share") and not event.get("edited")
    if not (is_from_a_person and is_new) or is_dm != (event["type"] == "message"):
        return
    if await _is_a_repeat(services, body):
        return
    call = Call(services, event["channel"], event["user"], by_message=True, thread=event.get("thread_ts"))
    bot = await services.slack.identity()
    enterprise = ((event.get("user_profile") or {}).get("enterprise_user") or {}).get("enterprise_id")
    if is_outsider(bot, event.get("user_team") or event.get("team"), enterprise):
        await as_message(call, call.thread, only_for_user=True)(Answer(saying("click.outsider")))
        return
    text = event.get("text", "")
    # "Thanks. @gtp status" is a command too: it is what follows the bot's name.
    after_name = re.split(rf"<@{re.escape(bot.user_id)}(?:\|[^<>]*)?>[:,]?", text, maxsplit=1)[-1]
    command = _MENTION.sub(" ", after_name if after_name.strip() else text)
    await run_command(call, command, as_message(call, call.thread or (None if is_dm else event["ts"])))


async def _is_a_repeat(services: Services, body: Json) -> bool:
    """Slack retries an event, and Bolt passes each try on."""
    context = services.context
    if event_id := body.get("event_id"):
        with suppress(StoreError):
            return not await context.database.write(upkeep.is_first_sighting, event_id, context.clock.now())
    return False
