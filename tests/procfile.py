"""Start the Procfile's command as a platform does: `python -m tests.procfile SOURCE BIN`. Needs TEST_POSTGRES_URL."""

import asyncio
import os
import sys
from pathlib import Path

from tests.support import postgres
from tests.support.server import open_site, until


async def main(source, programs):
    command = (Path(source) / "Procfile").read_text().removeprefix("web:").strip()
    with postgres.empty_database() as url:
        # Heroku spells it so.
        async with open_site(source, f"postgres://{url.partition('://')[2]}") as site:
            path = f"{programs}{os.pathsep}{os.defpath}"
            server = await site.server(command=("bash", "-c", command), PATH=path).start()
            agent = site.agent().contract()
            await server.slash(f"watch {agent.url}")
            agent.stop()
            await until(lambda: site.slack.states(agent.url) == ["stopped"])
    print("The Procfile's command serves from requirements.txt, on PostgreSQL.")


asyncio.run(main(*sys.argv[1:]))
