"""The crowded scene under one `/gtp watch acme/*`, at the default pace and the hourly limit from the start."""

import asyncio
from functools import partial

from tests.bench.crowded import Scene
from tests.bench.slow_github import HOUR, MINUTE, open_slow_stage
from tests.bench.team import begin_task


async def first_look(scene):
    stage = scene.stage
    halted = scene.team.live[0].push("stray.py")
    scene.team.replace(halted)
    await stage.clock.sleep(5 * MINUTE)
    await stage.start()
    seconds = await scene.audience.watch("acme/*", "C0OWNER", 4 * HOUR, naming=[halted])
    charged = stage.github.charged()
    await stage.clock.sleep(5 * MINUTE)  # a second summary would come now
    return {"summary": seconds, "summary_charged": charged, "messages": len(stage.slack.messages)}


async def new_repository(scene):
    """Periods from its making to the alert for its first task."""
    stage = scene.stage
    agent = begin_task(stage, f"acme/new{stage.world.serial()}").push("stray.py")
    seconds = await scene.audience.alert(agent)
    agent.close()  # as with the first records
    return seconds / stage.services.context.timing.period.total_seconds()


async def measure():
    async with open_slow_stage() as (stage, audience):
        scene = Scene(stage, audience)
        figures = await first_look(scene)
        changing = asyncio.create_task(scene.keep_changing())
        newcomers = asyncio.create_task(scene.slowest(partial(new_repository, scene), within=HOUR))
        figures |= await scene.delays(hours=1)
        figures["new_repository"] = await newcomers
        figures["status"] = await scene.cold_status()
        changing.cancel()
        return figures | stage.github.load()
