"""Time and memory for one issue, as its comments grow."""

import statistics
import time
import tracemalloc

from bot.demo.agent import Agent
from bot.demo.clock import FakeClock
from bot.demo.world import World
from tests.support.reading import report

RUNS = 5


def cpu_seconds(agent):
    began = time.process_time()
    assert report(agent).recovery.stop_comment
    return time.process_time() - began


def measure(count):
    """The worst case: every comment is another Contract, and so another problem."""
    agent = Agent(World(FakeClock()))
    for _ in range(count):
        agent.contract()
    seconds = statistics.median(cpu_seconds(agent) for _ in range(RUNS))
    tracemalloc.start()
    report(agent)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20
