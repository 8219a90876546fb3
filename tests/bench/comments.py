"""Time and memory for one issue, as its comments grow."""

import statistics
import time
import tracemalloc

from bot.demo.agent import Agent
from bot.demo.clock import FakeClock
from tests.support.reading import report
from tests.support.stand_ins.world import World

ROUNDS = 5


def crowded_issue(count):
    """The worst case: every comment is another Contract, and so another problem."""
    agent = Agent(World(FakeClock()))
    for _ in range(count):
        agent.contract()
    return agent


def cpu_seconds(agent, readings):
    began = time.process_time()
    for _ in range(readings):
        assert report(agent).recovery.stop_comment
    return (time.process_time() - began) / readings


def peak_megabytes(agent):
    tracemalloc.start()
    report(agent)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def measure(counts):
    report(crowded_issue(2))  # builds the models
    agents = {count: crowded_issue(count) for count in counts}
    # A shared machine's speed drifts, so the sizes take turns, and each turn reads as many comments.
    rounds = [{count: cpu_seconds(agents[count], max(counts) // count) for count in counts} for _ in range(ROUNDS)]
    return {
        count: (statistics.median(times[count] for times in rounds), peak_megabytes(agents[count])) for count in counts
    }
