"""Real processes, at the default pace and 100 ms a request to GitHub."""

import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bot.demo.agent import CONDITIONS
from tests.bench.archived import archived_reader
from tests.bench.release import released_gtp
from tests.support.server import open_site, until

RUNS = 9
# The two `gtp` processes differ by less than one run's noise, so each is timed more often.
LAUNCHES_A_RUN = 3
DONE = re.compile('["`]done["`]')
THREE_CHECKS_AND_A_FILE = CONDITIONS | dict.fromkeys(("lint", "types"), CONDITIONS["tests"])


async def timed(work):
    began = time.perf_counter()
    result = await work
    return time.perf_counter() - began, result


async def measure():
    current = (str(Path(sys.executable).with_name("gtp")),)
    programs = {"archived": archived_reader(), "release": released_gtp(), "command": current}
    samples = {name: [] for name in (*programs, "first", "repeat", "webhook")}
    with tempfile.TemporaryDirectory() as folder:
        async with open_site(folder) as site:
            site.github.latency, charged = 0.1, 0
            del site.environment["GTP_GITHUB_REQUESTS_PER_MINUTE"]
            server = await site.server(GTP_POLL_SECONDS="3600").start()
            for run in range(RUNS):
                agent = site.agent(f"acme/r{run}").contract(done_conditions=THREE_CHECKS_AND_A_FILE)
                agent.start().open_pull().done().merge()
                for name in ("archived", *("release", "command") * LAUNCHES_A_RUN):
                    seconds, (_, output) = await timed(site.run("status", agent.url, command=programs[name]))
                    assert '"state": "done"' in output, output
                    samples[name].append(seconds)
                for name in ("first", "repeat"):
                    mark = len(site.github.log)
                    samples[name].append((await timed(card_for(site, server, agent)))[0])
                assert site.github.log[mark:], "the repeat was not confirmed with GitHub"
                charged += site.github.charged(mark)
                samples["webhook"].append(await webhook_to_alert(site, server, f"C0R{run}", agent.ref.repo))
    figures = {name: statistics.median(values) for name, values in samples.items()}
    return figures | {"repeat_charged": charged, "slowest_webhook": max(samples["webhook"])}


async def card_for(site, server, agent):
    """Somebody who must wait gets another answer first."""
    before = len(site.slack.answers)
    await server.slash(f"status {agent.url}")
    await until(lambda: any(DONE.search(json.dumps(answer)) for answer in site.slack.answers[before:]))


async def webhook_to_alert(site, server, channel, repo):
    agent = site.agent(repo).contract().start().open_pull()
    await server.slash(f"watch {agent.url}", channel)
    agent.done("failure")
    began = time.perf_counter()
    await server.from_github(
        json.dumps({"repository": {"id": agent.repo.id}, "issue": {"number": agent.number}}).encode()
    )
    await until(lambda: site.slack.states(agent.url))
    return time.perf_counter() - began
