"""The App Home: the tasks of the viewer's own channels."""

from functools import partial

from bot.commands.call import slack_failure
from bot.listeners.payloads import HomeOpened
from bot.services import Services
from bot.views import blocks, guide
from gtp_reader.github.pacing import Priority
from jobs.access import access_of, confirmed
from jobs.alerts.digest import compose
from jobs.delivery.destination import DeliveryError
from jobs.model.messages import DigestRow
from jobs.store import channels, watches


async def on_home_opened(services: Services, event: HomeOpened) -> None:
    if event.tab == "home":
        # One at a time, so that a slow, older page cannot replace a newer one.
        async with services.turns.in_order(event.user):
            await _publish(services, event)


async def _publish(services: Services, event: HomeOpened) -> None:
    try:
        theirs = await services.slack.channels_of(event.user) | {event.channel}
        view, language = await _tasks(services, theirs)
    except DeliveryError as error:
        view = slack_failure(error, "home.unavailable")
        language = None
    content = blocks.message(view, language or services.settings.gtp_language, reserve=100)["blocks"]
    await services.slack.call("views.publish", user_id=event.user, view={"type": "home", "blocks": content})


async def _tasks(services: Services, theirs: set[str]) -> tuple[blocks.View, str | None]:
    """The view, and the language that all of the viewer's channels have chosen, if they agree."""
    context, now = services.context, services.context.clock.now()
    shown = [channel for channel in await context.database.read(watches.watching_channels) if channel in theirs]
    rows: dict[str, DigestRow] = {}
    languages = set()
    for channel in shown:
        access = await access_of(context, channel, services.destination.is_shared)
        digest = await context.database.read(compose, channel, now)
        access = await confirmed(context, access, (row.repo_id for row in digest.rows), Priority.COMMAND)
        for row in access.of_digest(digest).rows:
            if row.url not in rows or row.owner:
                rows[row.url] = row
        languages.add((await context.database.read(channels.preferences, channel)).language)
    view = partial(guide.home, tasks=list(rows.values()), channels=shown, now=now)
    return view, languages.pop() if len(languages) == 1 else None
