"""`/gtp list`"""

from functools import partial

from bot.commands.call import Answer, Call
from bot.views.overview import overview
from jobs.overview import gather
from jobs.visibility import sight_of


async def list_watches(call: Call, arguments: list[str]) -> Answer:
    context = call.services.context
    sight = await sight_of(context, call.channel, lambda _: call.is_shared(public=False))
    found = await context.database.read(gather, call.channel, sight)
    usual = context.timing.period.total_seconds()
    period = max((context.period_for(repo.name) for repo in sight.repos.values()), default=usual)
    return Answer(partial(overview, found=found, period=period, is_stretched=period > usual))
