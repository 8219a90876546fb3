"""A private channel gets a new id when it is shared with another organisation."""

import structlog

from bot.listeners.payloads import ChannelIdChanged
from bot.services import Services
from jobs.store.channel_ids import move_channel
from jobs.store.database import StoreError

log = structlog.get_logger()

_RETRY_AFTER = 5


async def on_channel_id_changed(services: Services, event: ChannelIdChanged) -> None:
    context = services.context
    while True:
        try:
            await context.database.write(move_channel, event.old_channel_id, event.new_channel_id, context.clock.now())
            break
        except StoreError:  # the event is acknowledged, so Slack will not tell it again
            await context.clock.sleep(_RETRY_AFTER)
    log.info("a channel has a new id", old=event.old_channel_id, new=event.new_channel_id)
    context.wake_sender()
