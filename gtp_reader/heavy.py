"""Keep work that grows with somebody else's text off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import cache
from typing import TypeVar

T = TypeVar("T")

LARGE_BYTES = 64 * 2**10
_HUGE_BYTES = 2 * 2**20


async def run_by_size(size: int, work: Callable[[], T]) -> T:
    """Huge jobs take turns on one thread, which bounds their memory and leaves the other threads free."""
    if size <= LARGE_BYTES:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_single_thread() if size > _HUGE_BYTES else None, work)


@cache
def _single_thread() -> Executor:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "huge")
