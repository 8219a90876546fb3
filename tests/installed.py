"""Run an installed `gtp` away from the checkout: `python -m tests.installed PATH`."""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.server import open_site, until
from tests.support.stand_ins.setup import APP_TOKEN, BOT_TOKEN, open_bare_site
from tests.support.terminal import terminal


async def set_up_until_both_manifests_are_read(command):
    with tempfile.TemporaryDirectory() as folder:
        async with open_bare_site(folder) as site:
            with terminal(site, "setup", command=command, GTP_LANGUAGE="ja") as person:
                await person.answers("番号を入力", "2")
                await person.sees("manifest_yaml=display_information")
                await person.pastes("xapp-…", APP_TOKEN)
                await person.pastes("xoxb-…", BOT_TOKEN)
                await person.answers("番号を入力", "1")
                await person.answers("Organization の名前")
                await person.sees("http://127.0.0.1:")
                person.presses_ctrl_c()
                assert await person.exit_status() == 2, person.screen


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
    await set_up_until_both_manifests_are_read(command)
    print("The installed gtp runs demo, init, serve and setup.")


asyncio.run(main(sys.argv[1:]))
