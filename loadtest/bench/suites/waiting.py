"""A worker's memory while 400 or 2,000 runs come to a wait. The oldest is then resumed."""

import asyncio
from functools import partial

from harness.gateways import WorkerProcess
from harness.names import unique
from harness.runs import Runs
from harness.temporal import Cluster
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.memory import peak_memory
from loadtest.bench.runs import APP
from loadtest.bench.stage import Stage

BOUNDS = [Bound("peak MB", "2,000 waiting", "400 waiting", at_most=1.2)]
ROUNDS = 1

_CALLERS = 4
_AT_ONCE = 20


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster = await stage.cluster()
    return {f"{size:,} waiting": partial(_park, stage, cluster, size) for size in (400, 2000)}


async def _park(stage: Stage, cluster: Cluster, size: int, seconds: int) -> dict[str, float]:
    """A round lasts until every run is waiting, whatever `seconds` is."""
    database = f"sqlite:///{stage.folder / unique('ledger')}"
    settings = {"database": database, "task_queue": unique("queue"), **cluster.settings}
    async with (
        stage.new_gateway(APP, workers=False, **settings) as gateway,
        WorkerProcess(APP, stage.folder, **settings) as worker,
    ):
        runs = Runs(gateway.http)

        async def park(count: int):
            started = []
            for _ in range(count // _AT_ONCE):
                started += [await runs.start("wait") for _ in range(_AT_ONCE)]
                for run in started[-_AT_ONCE:]:
                    await run.get(state="waiting")
            return started[0]

        async with peak_memory(worker) as memory:
            oldest = await asyncio.gather(*(park(size // _CALLERS) for _ in range(_CALLERS)))
        for run in oldest:
            await run.event("go", run.id)
            if await run.result() != run.id:
                raise WrongAnswers("A waiting run did not get its event.")
    return memory
