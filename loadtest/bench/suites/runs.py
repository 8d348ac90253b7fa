"""Runs of one step from start to result, 32 at a time, beside a stock worker's empty workflows.

Then it times runs of 1 step and of 100, one at a time. The ledger is on SQLite.
"""

from functools import partial

import aiohttp

from harness.names import unique
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.runs import APP, Empty, in_turn
from loadtest.bench.stage import Stage

BOUNDS = [
    Bound("ended/s", "runs of 1 step", "empty workflows", at_least=0.25, aim=0.4),
    Bound("p50 ms", "100 steps, alone", "1 step, alone", at_most=5),
]

_CALLERS = 32


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster, queue = await stage.cluster(), unique("empty")
    gateway = await stage.gateway(APP, task_queue=unique("queue"), **cluster.settings)
    await stage.peer("empty_workflows", cluster.address, cluster.handlers.namespace, queue)
    session = await stage.keep(aiohttp.ClientSession(headers={"Prefer": "wait=60"}))
    url = f"{gateway.http.url}/nexus/endpoints/main/services/runs/execute"

    async def empty() -> None:
        await cluster.handlers.execute_workflow(Empty.run, id=unique("empty"), task_queue=queue)

    async def run(steps: int) -> None:
        async with session.post(url, json={"handler": "steps", "payload": steps}) as reply:
            if (reply.status, await reply.text()) != (200, str(steps)):
                raise WrongAnswers(f"A run gave {reply.status}: {await reply.text()}")

    return {
        "empty workflows": partial(in_turn, empty, _CALLERS),
        "runs of 1 step": partial(in_turn, partial(run, 1), _CALLERS),
        "1 step, alone": partial(in_turn, partial(run, 1), 1),
        "100 steps, alone": partial(in_turn, partial(run, 100), 1),
    }
