"""The time from a handler's return to its callback, while 1,000 are owed to a URL that hangs."""

import time
from functools import partial
from statistics import median

from aiohttp import web

from harness.receiver import Received, receiving
from loadtest.bench.callbacks import hang, owe_callbacks
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage

BOUNDS = [Bound("worst delay ms", "1,000 hanging", at_most=1000)]


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {
        "none hanging": partial(_delays, stage, 0),
        "1,000 hanging": partial(_delays, stage, 1000),
    }


async def _delays(stage: Stage, hanging: int, seconds: int) -> dict[str, float]:
    """From the handler's return to the callback's arrival."""
    delays: list[float] = []

    async def healthy(request: Received) -> web.Response:
        delays.append((time.time() - request.json) * 1000)
        return web.Response()

    async with receiving() as receiver, stage.new_gateway() as gateway:
        receiver.answers = {"/hangs": hang, "/healthy": healthy}
        await owe_callbacks(gateway.http, f"{receiver.url}/hangs", hanging)
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            count = len(delays) + 1
            await owe_callbacks(gateway.http, f"{receiver.url}/healthy", 1)
            await receiver.got("/healthy", count)
    return {"p50 delay ms": median(delays), "worst delay ms": max(delays)}
