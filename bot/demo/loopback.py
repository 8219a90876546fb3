"""Serve the stand-ins on 127.0.0.1."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from aiohttp import web

from bot.demo.github import GitHub


@asynccontextmanager
async def serving(routes: list[web.RouteDef]) -> AsyncIterator[str]:
    """Yields the server's URL."""
    site = web.Application()
    site.add_routes(routes)
    runner = web.AppRunner(site, access_log=None, shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def github_routes(github: GitHub) -> list[web.RouteDef]:
    async def handle(request: web.Request) -> web.Response:
        url = f"http://{request.host}{request.raw_path}"
        reply = await github.handle_async_request(httpx.Request(request.method, url, headers=dict(request.headers)))
        headers = {"content-type": "application/json"} | dict(reply.headers)
        return web.Response(status=reply.status_code, body=reply.content, headers=headers)

    return [web.route("*", "/{path:.*}", handle)]
