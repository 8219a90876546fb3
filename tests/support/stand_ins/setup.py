"""The stand-ins with what only `gtp setup` meets: tokens that they know, lists of repositories, and new Apps."""

import re
from contextlib import AsyncExitStack, asynccontextmanager

import httpx

from bot.demo.github import refusal
from bot.demo.loopback import serving
from bot.demo.slack import SlackError
from tests.support.keys import app_key
from tests.support.server import open_site
from tests.support.stand_ins import github, slack

APP_TOKEN, BOT_TOKEN, GITHUB_TOKEN = "xapp-1-A0GTP-1-abc", "xoxb-1-2-abc", "ghp_known"
APP_ID, APP_SLUG = 4242, "gtp-slack-bot-of-acme"


class Slack(slack.Slack):
    def __init__(self, clock):
        super().__init__(clock)
        # What each other token gets, where that is not `invalid_auth`.
        self.refusals = {}

    def _admit(self, method, token, fault):
        if token not in (APP_TOKEN, BOT_TOKEN):
            raise SlackError(self.refusals.get(token, "invalid_auth"))
        if (method == "apps.connections.open") != (token == APP_TOKEN):
            raise SlackError("not_allowed_token_type")
        super()._admit(method, token, fault)


class GitHub(github.GitHub):
    def __init__(self, world):
        super().__init__(world, hourly_limit=10**7)
        self.tokens = {GITHUB_TOKEN}
        self.seen_tokens = set()
        # Each fetches a registered App, once.
        self.codes = set()

    def respond(self, request):
        path = request.url.path
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        self.seen_tokens.add(token)
        if request.method == "POST" and (code := re.fullmatch(r"/app-manifests/(.+)/conversions", path)):
            return self._convert(code[1])
        is_an_apps = token.startswith(("eyJ", "ghs_"))
        if token not in self.tokens and not is_an_apps:
            return refusal(401, "Bad credentials")
        return super().respond(request)

    def _convert(self, code):
        if code not in self.codes:
            return refusal(404, "Not Found")
        self.codes.remove(code)
        return httpx.Response(201, json={"id": APP_ID, "slug": APP_SLUG, "pem": app_key(), "webhook_secret": None})

    def _read(self, request):
        path = request.url.path
        if path not in ("/user/repos", "/installation/repositories"):
            return super()._read(request)
        read = super()._read
        rows = [read(httpx.Request("GET", request.url.join(f"/repos/{name}"))).json() for name in self.world.repos]
        whole = rows if path == "/user/repos" else {"total_count": len(rows), "repositories": rows}
        return httpx.Response(200, json=whole)


@asynccontextmanager
async def open_bare_site(folder):
    """Its environment holds the stand-ins' addresses, and no credential. Its browser only notes the address."""
    async with open_site(folder) as site, AsyncExitStack() as stack:
        site.github, site.slack = GitHub(site.world), Slack(site.world.clock)
        site.slack.url = await stack.enter_async_context(serving(site.slack.routes()))
        site.visited = site.folder / "visited.txt"
        site.visited.touch()
        browser = site.folder / "browser"
        browser.write_text(f'#!/bin/sh\nprintf "%s\\n" "$1" >> "{site.visited}"\n')
        browser.chmod(0o755)
        kept = ("PATH", "LANG", "GTP_POLL_SECONDS", "GTP_GITHUB_REQUESTS_PER_MINUTE")
        site.environment = {name: site.environment[name] for name in kept} | {
            "BROWSER": str(browser),
            "GITHUB_API_URL": await stack.enter_async_context(serving(github.github_routes(site.github))),
            "SLACK_API_URL": f"{site.slack.url}/api/",
        }
        yield site
