"""`/gtp status`"""

from contextlib import suppress

from bot.commands.arguments import issue
from bot.commands.call import Answer, Call
from bot.commands.reading import look_up
from bot.views import buttons, card
from bot.views.document import Document
from bot.views.wording import Words
from gtp_reader.protocol.urls import IssueRef
from jobs.alerts.decide import key_of
from jobs.model.card import make_card
from jobs.store import tasks
from jobs.store.database import StoreError


async def status(call: Call, arguments: list[str]) -> Answer:
    return await status_of(call, await issue(call, "status", arguments))


async def status_of(call: Call, ref: IssueRef, *, shared: bool = False) -> Answer:
    report = await look_up(call, ref, public=shared)
    task, key = make_card(report), key_of(report.verdict) if report.verdict.state else ""
    watched, owner = False, None
    if task.repo_id:
        with suppress(StoreError):
            database = call.services.context.database
            watched, owner = await database.read(tasks.standing, call.channel, task.repo_id, task.number, key)
    shared &= task.repo_id is not None

    def view(words: Words) -> Document:
        taken = words("card.owner", user=owner) if owner else None
        by = words("card.shared_by", user=call.user) if shared else None
        can_share = not (shared or call.by_message)
        row = buttons.for_card(words, task, key, watched=watched, can_share=can_share, is_taken=bool(owner))
        return [*card.status(words, task, taken, by), row]

    return Answer(view, public=shared)
