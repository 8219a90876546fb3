"""Real `gtp serve` processes, between stand-ins that listen on loopback."""

import asyncio
import hashlib
import hmac
import json
import os
import sys
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import aiohttp
import ephemeral_port_reserve

from bot.demo import slack_requests
from bot.demo.agent import Agent
from bot.demo.loopback import serving
from bot.demo.slack import CHANNEL
from gtp_reader.clock import Clock
from tests.support.forked import Forked
from tests.support.stand_ins.github import GitHub, github_routes
from tests.support.stand_ins.slack import Slack
from tests.support.stand_ins.world import World

SIGNING_SECRET, WEBHOOK_SECRET = "signing-secret-for-tests", "webhook-secret-for-tests"
GTP = (sys.executable, "-m", "bot")


async def until(probe, seconds=60):
    """Wait for a condition. The deadline only keeps a broken test from hanging."""
    async with asyncio.timeout(seconds):
        while not (result := await found if asyncio.iscoroutine(found := probe()) else found):
            # A probe that makes a request costs the server time too.
            await asyncio.sleep(0.1 if asyncio.iscoroutine(found) else 0.01)
    return result


class Server:
    def __init__(self, site, name, command=GTP, **settings):
        self.site, self.command, self.log = site, command, site.folder / f"{name}.log"
        self.environment = {name: value for name, value in (site.environment | settings).items() if value}
        self.process = None

    async def launch(self):
        # A port that was merely free could go to another test while the process starts.
        self.port = ephemeral_port_reserve.reserve()
        environment = {"PORT": str(self.port)} | self.environment
        self.process = await self.site.spawn(self.command, ["serve"], environment, Path(os.devnull), self.log)
        return self

    async def start(self):
        await self.launch()
        await until(self._is_up)
        return self

    async def _is_up(self):
        assert self.process.returncode is None, self.log.read_text()
        with suppress(aiohttp.ClientError):
            return await self.request("GET", "/healthz")
        return None

    async def kill(self):
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    async def request(self, method, path, body=None, headers=None):
        async with self.site.http.request(
            method, f"http://127.0.0.1:{self.port}{path}", data=body, headers=headers
        ) as reply:
            return reply.status, await reply.text()

    async def health(self):
        return json.loads((await self.request("GET", "/healthz"))[1])

    async def is_leader(self):
        return (await self.health())["leader"]

    async def from_slack(self, body, content_type="application/x-www-form-urlencoded", secret=SIGNING_SECRET, age=0):
        stamp = str(int(time.time()) - age)
        digest = hmac.new(secret.encode(), f"v0:{stamp}:".encode() + body, hashlib.sha256).hexdigest()
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": stamp,
            "X-Slack-Signature": f"v0={digest}",
        }
        return await self.request("POST", "/slack/events", body, headers)

    async def from_github(self, body, secret=WEBHOOK_SECRET):
        digest = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return await self.request("POST", "/github/events", body, {"X-Hub-Signature-256": f"sha256={digest}"})

    async def slash(self, text, channel=CHANNEL):
        slack = self.site.slack
        before = len(slack.answers)
        status, _ = await self.from_slack(urlencode(slack_requests.slash_command(slack, text, channel)).encode())
        assert status == 200
        return (await until(lambda: slack.answers[before:]))[0]


class Site:
    # Whether `gtp` starts with most of its imports done.
    forks = False

    def __init__(self, folder):
        self.folder, self.world, self.servers = Path(folder), World(Clock()), []
        self.github, self.slack = GitHub(self.world, hourly_limit=10**7), Slack(self.world.clock)

    def server(self, **options):
        self.servers.append(Server(self, f"server-{len(self.servers)}", **options))
        return self.servers[-1]

    def agent(self, repo="acme/shop", title="Add coupon codes"):
        return Agent(self.world, repo, title)

    async def run(self, *arguments, command=GTP, stdin="", **settings):
        """The exit status and the output of a command that ends by itself."""
        environment = {name: value for name, value in (self.environment | settings).items() if value}
        with tempfile.TemporaryDirectory() as folder:
            typed, output = Path(folder, "input"), Path(folder, "output")
            typed.write_text(stdin, "utf-8")
            process = await self.spawn(command, arguments, environment, typed, output)
            try:
                status = await asyncio.wait_for(process.wait(), 120)
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
            return status, output.read_bytes().decode()

    async def spawn(self, command, arguments, environment, input_path, output_path):
        if self.forks and command == GTP:
            return Forked(arguments, environment, self.folder, input_path, output_path)
        with input_path.open("rb") as typed, output_path.open("ab") as output:
            return await asyncio.create_subprocess_exec(
                *command, *arguments, env=environment, cwd=self.folder, stdin=typed, stdout=output, stderr=output
            )


@asynccontextmanager
async def open_site(folder, database_url=None):
    site = Site(folder)
    async with AsyncExitStack() as stack:
        site.slack.url = await stack.enter_async_context(serving(site.slack.routes()))
        site.http = await stack.enter_async_context(aiohttp.ClientSession())
        site.environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "GITHUB_API_URL": await stack.enter_async_context(serving(github_routes(site.github))),
            "GITHUB_TOKEN": "ghp_for_tests",
            "GITHUB_WEBHOOK_SECRET": WEBHOOK_SECRET,
            "SLACK_API_URL": f"{site.slack.url}/api/",
            "SLACK_BOT_TOKEN": "xoxb-for-tests",
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
            "PAGERDUTY_API_URL": "http://127.0.0.1:9",
            "DATABASE_URL": database_url or f"sqlite:///{site.folder / 'gtp.db'}",
            "GTP_POLL_SECONDS": "1",
            "GTP_GITHUB_REQUESTS_PER_MINUTE": "1000000",
        }
        try:
            yield site
        finally:
            for server in site.servers:
                await server.kill()
