"""Many tasks on a simulated clock. Each size runs in a process of its own, so that its memory can be read."""

import asyncio
import random
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bot import logs
from bot.demo.stage import open_stage
from tests.support.keys import app_key

REPOS, CHANGES_AN_HOUR, POLLS_AN_HOUR = 50, 300, 120


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


class Team:
    def __init__(self, stage, tasks):
        self.stage, self.random, self.live = stage, random.Random(1), []
        for number in range(tasks):
            agent = self.begin(f"acme/r{number % REPOS}")
            self.live.append(agent) if number // REPOS % 10 == 9 else agent.done().merge().close()
            stage.clock.advance(10)
        # For each task whose change must be announced, the poll before which it happened.
        self.awaited = {}

    def begin(self, repo):
        return self.stage.agent(repo).contract().start().open_pull()

    def change(self, poll):
        """Half are comments and pushes. The others end a task, and a new one takes its place."""
        index, roll = self.random.randrange(len(self.live)), self.random.random()
        agent = self.live[index]
        if roll < 0.5:
            agent.say("Progress") if roll < 0.25 else agent.push()
            return
        if roll < 0.8:
            agent.done().merge().close()
        else:
            agent.push("stray.py") if roll < 0.9 else agent.stop()
        self.awaited[agent.url], self.live[index] = poll, self.begin(agent.ref.repo)

    async def an_hour(self):
        stage, mark, slowest = self.stage, len(self.stage.github.log), 0
        for poll in range(POLLS_AN_HOUR + 2):
            for _ in range((poll + 1) * CHANGES_AN_HOUR // POLLS_AN_HOUR - poll * CHANGES_AN_HOUR // POLLS_AN_HOUR):
                self.change(poll) if poll < POLLS_AN_HOUR else None
            await stage.poll()
            for url in [url for url in self.awaited if stage.slack.states(url)]:
                slowest = max(slowest, poll - self.awaited.pop(url) + 1)
        figures = {"charged": stage.github.charged(mark), "requests": len(stage.github.log) - mark}
        return figures | {"periods": float("inf") if self.awaited else slowest}


async def idle_poll(stage):
    """CPU time without the stand-in's own, and requests without the sweep's."""
    respond, spent, samples = stage.github.respond, [0.0], []

    def timed(request):
        began = time.thread_time()
        reply = respond(request)
        spent[0] += time.thread_time() - began
        return reply

    stage.github.respond = timed
    for _ in range(15):
        stage.clock.advance(30)
        mark, spent[0], began = len(stage.github.log), 0.0, time.process_time()
        await stage.services.relay.poll()
        samples.append(time.process_time() - began - spent[0])
    stage.github.respond = respond
    requests = (len(stage.github.log) - mark) / REPOS
    return {
        "idle_cpu": statistics.median(samples),
        "idle_requests": requests,
        "idle_charged": stage.github.charged(mark),
    }


async def run(tasks, busy):
    with tempfile.TemporaryDirectory() as folder:
        async with open_stage(Path(folder)) as stage:
            team, stage.github.hourly_limit = Team(stage, tasks), 10**9
            before = peak_megabytes()
            for number in range(REPOS):
                await stage.command(f"watch acme/r{number}", f"C0R{number % 10}")
            await stage.poll(3)
            figures = {"scan_charged": stage.github.charged()}
            stage.github.log.clear()
            figures |= await idle_poll(stage) | {"memory_growth": peak_megabytes() - before}
            if busy:
                await stage.wait(hours=1)
                stage.clock.advance(3600 - stage.clock.now().timestamp() % 3600)
                await stage.poll()
                stage.github.hourly_limit = 5000
                figures["token"] = await team.an_hour()
                stage.github.installations = ["acme"]
                await stage.start(github_app_id="1", github_app_private_key=app_key())
                figures["app"] = await team.an_hour()
            return figures | {"memory": peak_megabytes()}


def measure(tasks, busy):
    logs.silence()
    return asyncio.run(run(tasks, busy))
