"""Sending 10,000 dead callbacks again, and then 100,000, until all have arrived.

"Longest history" is the number of events in the longest workflow history that this makes.
"""

import time
from functools import partial

from harness.names import unique
from harness.queues import Dlq
from harness.receiver import receiving
from harness.temporal import Cluster, shared_cluster
from harness.waiting import eventually
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.memory import peak_memory
from loadtest.bench.stage import Stage
from nexusgw.ledger.ledger import Ledger

BOUNDS = [
    Bound("peak MB", "100,000", "10,000", at_most=1.2),
    Bound("longest history", "100,000", at_most=2000),
]
ROUNDS = 1

_MERGE_SECONDS = 1800


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster = await stage.keep(shared_cluster(stage.folder))
    return {f"{size:,}": partial(_merge, stage, cluster, size) for size in (10_000, 100_000)}


async def _merge(stage: Stage, cluster: Cluster, size: int, seconds: int) -> dict[str, float]:
    """A round lasts until every callback has arrived, whatever `seconds` is."""
    database = f"sqlite:///{stage.folder / unique('ledger')}"
    process = stage.new_gateway(database=database, task_queue=unique("queue"), **cluster.settings)
    async with receiving() as receiver, process as gateway:
        store, owed = await Ledger.open(database), set(range(size))
        key = await Dlq(gateway.http, store).fill(f"{receiver.url}/hook", range(size))
        await store.close()

        def arrived() -> bool:
            while receiver.requests:
                owed.discard(receiver.requests.pop().json)
            return not owed

        began = time.monotonic()
        async with peak_memory(gateway) as memory:
            started = await gateway.http.start("dlq/merge", {"key": key})
            await eventually(arrived, _MERGE_SECONDS)
            done = (await gateway.http.result(started.token)).json
        rate = size / (time.monotonic() - began)
        if done["processed"] != str(size):
            raise WrongAnswers(f"The merge reported {done}.")
        workflow_id = (await gateway.http.operation(started.token))["workflow"]["id"]

    runs = cluster.handlers.list_workflows(f"WorkflowId = '{workflow_id}'")
    longest = max([run.history_length async for run in runs])
    return {"messages/s": rate, "longest history": longest, **memory}
