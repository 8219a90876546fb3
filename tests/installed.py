"""Run an installed `gtp` away from the checkout: `python -m tests.installed PATH`."""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.server import open_site, until


async def main(command):
    with tempfile.TemporaryDirectory() as folder:
        async with open_site(folder) as site:
            for language in ("en", "ja"):
                status, output = await site.run("demo", "--html", "demo.html", command=command, GTP_LANGUAGE=language)
                assert status == 0, output
            status, output = await site.run("demo", command=command)
            assert (status, "invalid_binding" in output) == (0, True), output
            subprocess.run(["git", "init", "-q", folder], check=True)
            status, output = await site.run("init", command=command)
            assert status == 0, output
            for name in (".git/hooks/pre-push", ".github/workflows/gtp-gate.yml", "AGENTS.md"):
                assert "gtp" in Path(folder, name).read_text("utf-8"), name
            server, agent = await site.server(command=command).start(), site.agent().contract()
            await server.slash(f"watch {agent.url}")
            agent.stop()
            await until(lambda: site.slack.states(agent.url) == ["stopped"])
    print("The installed gtp runs demo, init and serve.")


asyncio.run(main(sys.argv[1:]))
