"""Socket Mode."""

import asyncio
import logging

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from gtp_reader.clock import Clock


class Socket:
    def __init__(self, bolt: AsyncApp, app_token: str, clock: Clock) -> None:
        self._handler = AsyncSocketModeHandler(bolt, app_token, logger=logging.getLogger("slack_bolt"))
        self._clock, self._connected_at = clock, clock.monotonic()
        # The SDK tries for ever, so the rest of the server does not wait for it.
        self._connecting = asyncio.create_task(self._handler.client.connect())

    def down_for(self) -> float:
        session = self._handler.client.current_session
        if session is not None and not session.closed:
            self._connected_at = self._clock.monotonic()
        return self._clock.monotonic() - self._connected_at

    async def close(self) -> None:
        self._connecting.cancel()
        await asyncio.wait([asyncio.create_task(self._handler.client.close())], timeout=1)
