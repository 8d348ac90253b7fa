"""How soon a calling workflow hears that the workflow behind its operation has ended.

The gateway polls a task queue, so Temporal does not tell it of the ending. The 20 operations that
end are the only open ones, or the oldest of 10,000.
"""

import asyncio
import random
import time
from functools import partial
from statistics import median

from temporalio.exceptions import TerminatedError

from harness.callers import calling, failure_of
from harness.histories import token_of
from harness.names import unique
from loadtest.bench.crowd import many_times
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.memory import peak_memory
from loadtest.bench.stage import LASTING, Stage

BOUNDS = [
    Bound("worst ms", "recent", at_most=1000),
    Bound("worst ms", "oldest of 10,000", at_most=5000),
    Bound("peak MB", "oldest of 10,000", at_most=250),
]
ROUNDS = 1

_SAMPLE = 20


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {
        "recent": partial(_end_workflows, stage, 0),
        "oldest of 10,000": partial(_end_workflows, stage, 10_000 - _SAMPLE),
    }


async def _end_workflows(stage: Stage, newer: int, seconds: int) -> dict[str, float]:
    """The sampled workflows end at random moments within `seconds`."""
    cluster, ids = await stage.cluster(), [unique("order") for _ in range(_SAMPLE)]
    async with (
        stage.new_gateway(LASTING, poll=unique("nexus"), **cluster.settings) as gateway,
        cluster.endpoint_for(gateway.http) as endpoint,
        calling(cluster.callers) as callers,
        peak_memory(gateway) as memory,
    ):

        async def open_another() -> None:
            if (await gateway.http.start("lasting/idle", unique("order"))).status != 201:
                raise WrongAnswers("A workflow was not started.")

        async def end(id: str) -> float:
            await asyncio.sleep(random.uniform(0, seconds))
            began = time.monotonic()
            await cluster.handlers.get_workflow_handle(id).terminate()
            if not isinstance(await failure_of(sampled[id]), TerminatedError):
                raise WrongAnswers("A caller was told of another ending.")
            return (time.monotonic() - began) * 1000

        sampled = {id: await callers.start(endpoint.spec.name, "lasting/idle", id) for id in ids}
        await asyncio.gather(*map(token_of, sampled.values()))
        await many_times(open_another, newer, at_once=32)
        delays = await asyncio.gather(*map(end, ids))
    return {"p50 ms": median(delays), "worst ms": max(delays), **memory}
