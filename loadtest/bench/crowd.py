"""Load from Python, for work that wrk cannot do and that is far slower than its client."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from statistics import median

Job = Callable[[], Awaitable[object]]


async def in_a_loop(job: Job, at_once: int, seconds: int) -> tuple[float, float]:
    """Gives jobs a second, and their median time in ms. Each starts when another has ended."""
    times: list[float] = []
    began = time.monotonic()

    async def one_after_another() -> None:
        while (start := time.monotonic()) < began + seconds:
            await job()
            times.append(time.monotonic() - start)

    await asyncio.gather(*(one_after_another() for _ in range(at_once)))
    return len(times) / (time.monotonic() - began), median(times) * 1000


async def many_times(job: Job, count: int, at_once: int = 100) -> None:
    turns = iter(range(count))

    async def take_turns() -> None:
        for _ in turns:
            await job()

    await asyncio.gather(*(take_turns() for _ in range(at_once)))
