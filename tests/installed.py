"""Run an installed `gtp` away from the checkout: `python -m tests.installed PATH`."""

import asyncio
import sys
import tempfile

from tests.support.server import open_site, until


async def main(command):
    with tempfile.TemporaryDirectory() as folder:
        async with open_site(folder) as site:
            for language in ("en", "ja"):
                status, output = await site.run("demo", "--html", "demo.html", command=command, GTP_LANGUAGE=language)
                assert status == 0, output
            status, output = await site.run("demo", command=command)
            assert (status, "invalid_binding" in output) == (0, True), output
            server, agent = await site.server(command=command).start(), site.agent().contract()
            await server.slash(f"watch {agent.url}")
            agent.stop()
            await until(lambda: site.slack.states(agent.url) == ["stopped"])
    print("The installed gtp runs demo and serve.")


asyncio.run(main(sys.argv[1:]))
