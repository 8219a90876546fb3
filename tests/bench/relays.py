"""A real process at the default pace and 100 ms a request to GitHub, with receivers that verify each signature."""

import asyncio
import json
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager

from bot.demo.loopback import serving
from tests.support.server import open_site, until
from tests.support.stand_ins.receivers import Receiver

RUNS = 9
RELAYS = 10
# Each halts and is then stopped, which makes two transitions whose order matters.
TASKS = 500


@asynccontextmanager
async def site_with_receivers(count, watch):
    async with AsyncExitStack() as stack:
        site = await stack.enter_async_context(open_site(stack.enter_context(tempfile.TemporaryDirectory())))
        receivers = [Receiver(site.world.clock) for _ in range(count)]
        for number, receiver in enumerate(receivers):
            receiver.url = await stack.enter_async_context(serving(receiver.routes()))
            site.environment |= receiver.variables(f"r{number}", watch)
        yield site, receivers


async def until_metric(server, line):
    async def shows():
        await asyncio.sleep(0.5)
        return line in (await server.request("GET", "/metrics"))[1].splitlines()

    await until(shows, 900)


async def webhook_to_webhook():
    """The median and the slowest, in seconds. No poll comes in between."""
    repos = [f"acme/r{run}" for run in range(RUNS)]
    async with site_with_receivers(1, ",".join(repos)) as (site, [receiver]):
        agents = [site.agent(repo).contract().start().open_pull() for repo in repos]
        site.github.latency = 0.1
        server = await site.server(GTP_POLL_SECONDS="3600", GTP_GITHUB_REQUESTS_PER_MINUTE="").start()
        await until_metric(server, f'gtp_tasks{{state="in_progress"}} {RUNS}.0')
        samples = []
        for agent in agents:
            await asyncio.sleep(2)
            agent.done("failure")
            hint = {"repository": {"id": agent.repo.id}, "issue": {"number": agent.number}}
            began = time.perf_counter()
            await server.from_github(json.dumps(hint).encode())
            await until(lambda agent=agent: receiver.heard(agent))
            samples.append(time.perf_counter() - began)
    return statistics.median(samples), max(samples)


async def queue_transitions(site, receivers):
    """At a lifted pace, while every receiver is down."""
    agents = [site.agent().contract().start() for _ in range(TASKS)]
    for receiver in receivers:
        receiver.go_down()
    server = await site.server().start()
    await until_metric(server, f'gtp_tasks{{state="in_progress"}} {TASKS}.0')
    for step, act in enumerate(("contract", "stop"), 1):
        for agent in agents:
            getattr(agent, act)()
        await until_metric(server, f"gtp_outbox_depth {step * TASKS * RELAYS}.0")
    await server.kill()
    return agents


async def backlog():
    """Seconds from the start of the process until nine relays have everything. The tenth never answers."""
    async with site_with_receivers(RELAYS, "acme/shop") as (site, receivers):
        agents = await queue_transitions(site, receivers)
        dead, *alive = receivers
        dead.go_down("hang")
        for receiver in alive:
            receiver.come_back()
        site.github.latency = 0.1
        began = time.perf_counter()
        await site.server(GTP_POLL_SECONDS="", GTP_GITHUB_REQUESTS_PER_MINUTE="").launch()
        await until(lambda: all(len(receiver.events) == 2 * TASKS for receiver in alive), 600)
        seconds = time.perf_counter() - began
    assert all(receiver.heard(agent) == ["halted", "stopped"] for receiver in alive for agent in agents)
    return seconds
