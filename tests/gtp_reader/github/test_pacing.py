import asyncio

import pytest

from bot.demo.clock import FakeClock
from gtp_reader.github.pacing import Budget, Pacer, Priority


async def request(pacer, priority, done=None, taking=None):
    async with pacer.slot(priority):
        await (taking or asyncio.sleep(0))
        done.append(priority) if done is not None else None


async def test_polls_keep_to_the_rate():
    clock = FakeClock()
    pacer = Pacer(600, clock)
    await asyncio.gather(*(request(pacer, Priority.POLL) for _ in range(610)))
    assert 59 <= clock.monotonic() <= 130  # a fake sleep may also land inside another's request


async def test_a_command_bursts_to_forty():
    clock = FakeClock()
    pacer = Pacer(60, clock)
    await asyncio.gather(*(request(pacer, Priority.COMMAND) for _ in range(40)))
    assert clock.monotonic() == 0


async def test_slow_replies_are_paid_for():
    clock = FakeClock()
    pacer = Pacer(600, clock)
    async with pacer.slot(Priority.POLL):
        clock.advance(5)
    await request(pacer, Priority.POLL)
    assert clock.monotonic() <= 5.2
    await asyncio.gather(*(request(pacer, Priority.POLL, taking=clock.sleep(5)) for _ in range(8)))
    began = clock.monotonic()
    await request(pacer, Priority.POLL)
    assert clock.monotonic() - began > 20


async def test_the_urgent_overtake_and_at_most_twenty_are_in_flight():
    pacer, gate, done = Pacer(10**6, FakeClock()), asyncio.Event(), []
    first = [asyncio.create_task(request(pacer, Priority.COMMAND, None, gate.wait())) for _ in range(20)]
    late = [asyncio.create_task(request(pacer, priority, done)) for priority in reversed(Priority)]
    for _ in range(10):
        await asyncio.sleep(0)
    assert done == []
    gate.set()
    await asyncio.gather(*first, *late)
    assert done == list(Priority)


@pytest.mark.parametrize(
    ("remaining", "lowest", "period"),
    [
        (5000, Priority.SPARE, 30),
        (2000, Priority.BACKGROUND, 30),
        (600, Priority.POLL, 60),
        (50, Priority.COMMAND, 1800),
    ],
)
def test_the_less_is_left_the_fewer_may_spend(remaining, lowest, period):
    budget = Budget(5000, remaining, resets_at=1800)
    assert max(priority for priority in Priority if budget.allows(priority, 0)) == lowest
    assert budget.stretched(30, 0) == pytest.approx(period)
    assert budget.allows(Priority.SPARE, 1800)
