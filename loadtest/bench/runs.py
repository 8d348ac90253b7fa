"""Runs that are measured, the workflow that they are measured against, and load for both."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from statistics import median

from temporalio import workflow

import nexusgw

APP = "loadtest.bench.runs:app"


async def steps(run: nexusgw.Run, count: int) -> int:
    return sum([await run.step("one", lambda: 1) for _ in range(count)])


async def wait(run: nexusgw.Run, _: None) -> object:
    await run.step("one", lambda: 1)
    return await run.wait_for_event("go", timeout=86400)


app = nexusgw.App(runs={"steps": steps, "wait": wait})


@workflow.defn(sandboxed=False)
class Empty:
    @workflow.run
    async def run(self) -> None:
        pass


async def in_turn(
    one: Callable[[], Awaitable[None]], callers: int, seconds: int
) -> dict[str, float]:
    """Each caller begins its next when its last has ended."""
    times: list[float] = []

    async def call_until(end: float) -> None:
        while (asked := time.monotonic()) < end:
            await one()
            times.append(time.monotonic() - asked)

    await one()
    began = time.monotonic()
    await asyncio.gather(*(call_until(began + seconds) for _ in range(callers)))
    return {"ended/s": len(times) / (time.monotonic() - began), "p50 ms": median(times) * 1000}
