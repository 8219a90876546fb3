"""`/gtp list`"""

from functools import partial

from bot.commands.call import Answer, Call
from bot.views.overview import overview
from gtp_reader.github.pacing import Priority
from jobs.access import confirmed, sight_of
from jobs.store import upkeep
from jobs.watches.overview import gather


async def list_watches(call: Call, arguments: list[str]) -> Answer:
    context = call.services.context
    sight = await sight_of(context, call.channel, lambda _: call.is_shared(public=False))
    found = await context.database.read(gather, call.channel, sight)
    if (present := await confirmed(context, sight, found.with_tasks, Priority.COMMAND)) is not sight:
        found = await context.database.read(gather, call.channel, present)
    delay = await context.database.read(upkeep.delay, context.clock.now(), context.timing.period)
    period = context.timing.period.total_seconds()
    is_limit_low = any(context.period_for(repo.name) > period for repo in sight.repos.values())
    return Answer(partial(overview, found=found, delay=delay, period=period, is_limit_low=is_limit_low))
