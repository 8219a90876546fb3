"""Save a database of the present schema version: `python -m tests.databases.make`. Saved ones never change."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from bot import logs
from jobs.store.schema import schema_versions
from tests.support.slack import configure, watch, working
from tests.support.stand_ins.stage import open_stage


def people_at_work(stage):
    """The same GitHub every time, so that a test can go on from where the saved database left off."""
    return [working(stage) for _ in range(3)] + [working(stage, "acme/api")]


async def fill(stage):
    taken, queued, muted, named = people_at_work(stage)
    await watch(stage, "acme/shop", named)
    await stage.command(f"unwatch {muted.url}")
    taken.contract()
    await stage.poll()
    await stage.click(stage.slack.messages[-1], "gtp_take")
    stage.slack.faults["chat.postMessage"].extend(["not_in_channel"] * 100)
    await configure(stage, language="ja", time="08:30", zone="Asia/Tokyo", mentions=["U0LEAD"])
    queued.stop()
    await stage.poll()
    await stage.wait(hours=14)


async def main():
    logs.silence()
    target = Path(__file__).with_name(f"version-{schema_versions()[-1]}.sqlite")
    if target.exists():
        raise SystemExit(f"{target.name} exists already")
    with tempfile.TemporaryDirectory() as folder:
        async with open_stage(Path(folder)) as stage:
            await fill(stage)
        with closing(sqlite3.connect(Path(folder, "gtp.db"))) as file:
            file.execute("VACUUM INTO ?", (str(target),))


if __name__ == "__main__":
    asyncio.run(main())
