from contextlib import AsyncExitStack

import pytest

from bot.demo.loopback import serving
from tests.support.stand_ins.receivers import Alertmanager, Chat, PagerDuty, Receiver


@pytest.fixture
async def listen():
    """Serves a stand-in on loopback."""
    endpoints = []
    async with AsyncExitStack() as stack:

        async def start(endpoint):
            endpoint.url = await stack.enter_async_context(serving(endpoint.routes()))
            endpoints.append(endpoint)
            return endpoint

        yield start
    assert [fault for endpoint in endpoints for fault in endpoint.invalid] == []


@pytest.fixture
async def receiver(stage, listen):
    return await listen(Receiver(stage.clock))


@pytest.fixture
async def pagerduty(stage, listen):
    return await listen(PagerDuty(stage.clock))


@pytest.fixture
async def alertmanager(stage, listen):
    return await listen(Alertmanager(stage.clock))


@pytest.fixture
async def chat(stage, listen):
    return await listen(Chat(stage.clock))
