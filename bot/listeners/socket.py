"""Socket Mode."""

import asyncio
import logging

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bot.outgoing import open_session
from bot.slack.api import TIMEOUT, SlackApi
from gtp_reader.clock import Clock
from gtp_reader.network import Network


class Socket:
    def __init__(self, bolt: AsyncApp, app_token: str, slack: SlackApi, network: Network, clock: Clock) -> None:
        logger = logging.getLogger("slack_bolt")
        self._handler = AsyncSocketModeHandler(bolt, app_token, logger=logger, web_client=slack.client)
        self._clock = clock
        self._connected_at = clock.monotonic()
        # The SDK tries for ever, so the rest of the server does not wait for it.
        self._connecting = asyncio.create_task(self._connect(network))

    async def _connect(self, network: Network) -> None:
        client = self._handler.client
        handshakes = aiohttp.TraceConfig()
        handshakes.on_request_start.append(self._spend_url)
        await client.aiohttp_client_session.close()
        client.aiohttp_client_session = open_session(network, TIMEOUT, handshakes)
        client.proxy = None  # the SDK takes one from the environment, and ignores NO_PROXY
        await client.connect()

    async def _spend_url(self, *_: object) -> None:
        """A URL serves one handshake. The SDK would try it again after a failure, unless it has none."""
        self._handler.client.wss_uri = None

    def down_for(self) -> float:
        session = self._handler.client.current_session
        if session is not None and not session.closed:
            self._connected_at = self._clock.monotonic()
        return self._clock.monotonic() - self._connected_at

    async def close(self) -> None:
        self._connecting.cancel()
        await asyncio.wait([asyncio.create_task(self._handler.client.close())], timeout=1)
