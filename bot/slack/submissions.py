"""What people submit in the modals. Each handler returns the acknowledgement."""

import asyncio
from functools import partial

from bot.commands.call import Call, saying
from bot.commands.reading import read_for
from bot.readings import TooBusyError
from bot.services import Services
from bot.slack.api import Json
from bot.turns import COMMANDS_PER_MINUTE
from bot.views import checks, modals
from bot.views.blocks import View
from bot.views.document import Document
from bot.views.modals import InvalidInputError, Origin
from bot.views.wording import Words
from gtp_reader.protocol.preflight import preflight
from gtp_reader.protocol.urls import IssueRef, parse_issue
from jobs.store import channels
from jobs.store.database import StoreError

# An acknowledgement must come within three seconds.
_ANSWER_WITHIN = 1.2
# An update that overtook the acknowledgement would be overwritten by it.
_LET_ACK_LAND = 1.0


def _opened(services: Services, body: Json) -> tuple[Call, Origin, Json]:
    origin = Origin.model_validate_json(body["view"]["private_metadata"])
    return Call(services, origin.channel, body["user"]["id"]), origin, body["view"]["state"]["values"]


async def on_check(services: Services, body: Json) -> Json:
    call, origin, values = _opened(services, body)
    words, ref, drafts = await call.words(), parse_issue(origin.issue or ""), modals.submitted_drafts(values)
    assert ref
    if not drafts:
        return {"response_action": "errors", "errors": {"draft_1": words.text("modal.draft_missing")}}
    form = partial(modals.check, words, call.channel, ref)
    if not services.turns.admit(call.user):
        return {"response_action": "update", "view": form(saying("command.too_fast", count=COMMANDS_PER_MINUTE))}
    result = asyncio.ensure_future(_judge(call, ref, drafts))
    if (await asyncio.wait([result], timeout=_ANSWER_WITHIN))[0]:
        return {"response_action": "update", "view": form(result.result())}

    async def show_when_ready() -> None:
        view, _ = await asyncio.gather(result, services.context.clock.sleep(_LET_ACK_LAND))
        await services.slack.call("views.update", view_id=body["view"]["id"], view=form(view))

    services.later(show_when_ready)
    return {"response_action": "update", "view": form(saying("modal.loading"))}


async def _judge(call: Call, ref: IssueRef, drafts: list[str]) -> View:
    now = call.services.context.clock.now()
    try:
        result = await read_for(call, ref, lambda facts: preflight(facts, ref, drafts, now))
    except TooBusyError:
        return saying("command.too_busy")

    def view(words: Words) -> Document:
        names = [words.text("modal.draft_name", number=number) for number in range(1, len(drafts) + 1)]
        return checks.preflight(words, names, drafts, result)

    return view


async def on_settings(services: Services, body: Json) -> Json:
    call, origin, values = _opened(services, body)
    context, words = services.context, await call.words()
    try:
        chosen = modals.submitted_settings(values)
        await context.database.write(
            channels.change_preferences, call.channel, call.user, origin.shown or chosen, chosen, context.clock.now()
        )
    except InvalidInputError as invalid:
        return {"response_action": "errors", "errors": {name: words.text(key) for name, key in invalid.errors.items()}}
    except StoreError:
        return {"response_action": "errors", "errors": {"alerts": words.text("command.database_failed")}}
    context.wake_sender()
    return {}
