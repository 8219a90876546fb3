"""Read GitHub for a command, showing no more than its channel may see."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from bot.commands.call import Call
from gtp_reader.access import PUBLIC_ONLY
from gtp_reader.github.pacing import Priority
from gtp_reader.github.source import Source
from gtp_reader.protocol.facts import Facts
from gtp_reader.protocol.report import Report, assess, private_repos
from gtp_reader.protocol.urls import IssueRef
from gtp_reader.read import settle
from jobs import recording
from jobs.context import Context
from jobs.transitions import Reading

T = TypeVar("T")


async def read_for(call: Call, rule: Callable[[Facts], T], *, public: bool = False) -> tuple[T, bool]:
    """The rule's result, and whether it is what the whole workspace would get."""
    context = call.services.context
    result, private = await settle(context.source(Priority.COMMAND), lambda facts: (rule(facts), private_repos(facts)))
    if private and not context.private_in_shared_channels and await call.is_shared(public=public):
        return await settle(Source(context.github, context.cache, guard=PUBLIC_ONLY), rule), False
    return result, True


async def read_task(call: Call, ref: IssueRef, *, public: bool = False) -> tuple[Report, Reading | None]:
    """The report to show, and the reading to record, unless this channel's view of it is narrower than others'."""
    clock = call.services.context.clock
    began = clock.now()
    report, is_whole = await read_for(call, lambda facts: assess(facts, ref, began), public=public)
    return report, Reading(report, began, clock.now()) if is_whole else None


async def look_up(call: Call, ref: IssueRef, *, public: bool = False) -> Report:
    """Whoever caused a read, every channel that watches the task hears of a change."""
    report, reading = await read_task(call, ref, public=public)
    if reading and report.verdict.state:
        call.afterwards.append(partial(_record, call.services.context, reading))
    return report


async def _record(context: Context, reading: Reading) -> None:
    await context.database.write(recording.record, reading, context.timing)
    context.wake_sender()
