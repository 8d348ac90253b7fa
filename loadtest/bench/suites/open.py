"""The gateway's memory with 1,000 or 10,000 operations that have callbacks and never close."""

import asyncio
import json
from functools import partial

from harness.receiver import receiving
from loadtest.bench.crowd import many_times
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.memory import peak_memory
from loadtest.bench.stage import LASTING, Stage
from loadtest.bench.wrk import BODY

BOUNDS = [
    Bound("peak MB", "10,000 open", "1,000 open", at_most=1.2),
    Bound("peak MB", "10,000 open", at_most=250, aim=150),
]
ROUNDS = 1


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {f"{count:,} open": partial(_hold_open, stage, count) for count in (1000, 10_000)}


async def _hold_open(stage: Stage, count: int, seconds: int) -> dict[str, float]:
    """Each has a callback. `seconds` is how long the gateway's loops then have them to sweep."""
    async with receiving() as receiver, stage.new_gateway(LASTING) as gateway:

        async def start() -> None:
            await gateway.http.start("lasting/hand_off", json.loads(BODY), callback=receiver.url)

        async with peak_memory(gateway) as memory:
            await many_times(start, count)
            await asyncio.sleep(seconds)
        metrics = (await gateway.http.get("/metrics")).body.decode()
    if f'nexusgw_open_operations{{nexus_endpoint="main"}} {count}.0\n' not in metrics:
        raise WrongAnswers(f"The gateway does not have {count} operations open.")
    return memory
