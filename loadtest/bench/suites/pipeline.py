"""Events that go through five nodes to the object store, where they are counted.

It sends 32 single events at a time, 1,000 at a time under `coalesce`, or four batches of 1,000.
Empty workflows run in the same process for comparison.
"""

import asyncio
import itertools
import json
import shutil
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import aiohttp
from temporalio import workflow

import nexusgw
from harness.names import unique
from harness.pipelines import Pipeline, check, end, step
from harness.temporal import shared_cluster
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import Stage

BOUNDS = [
    Bound("a second", "single events", "empty workflows", at_least=0.12, aim=0.25),
    Bound("a second", "coalesced events", "empty workflows", at_least=8, aim=25),
    Bound("a second", "batched events", "empty workflows", at_least=50, aim=100),
]

_BATCH = 1000
_IN_FLIGHT = 1000
_NODES = {
    "tag": step("add_key", "drop", key="$.context.region", value="eu"),
    "drop": step("remove_key", "name", key="$.context.password"),
    "name": step("rename", "route", key="level", to="severity"),
    "route": {
        "type": "route",
        "routes": [{"filter": check("severity", "exists"), "next": ["end"]}],
    },
    "end": end("archive"),
}
_EVENT = {
    "timestamp": "2030-01-31T12:00:00Z",
    "level": "error",
    "message": "The card was declined.",
    "trace_id": "4bf92f3577b34da6a3ce929d0e0e4736",
    "context": {"order": 1234567890123456789, "password": "hunter2"},
}


@workflow.defn(sandboxed=False)
class Empty:
    @workflow.run
    async def run(self) -> None:
        pass


app = nexusgw.App(workflows=[Empty])


async def contenders(stage: Stage) -> dict[str, Contender]:
    """The same process runs the empty workflows and the pipeline's."""
    cluster, queue = await stage.keep(shared_cluster(stage.folder)), unique("queue")
    objects = stage.folder / "objects"
    gateway = await stage.gateway(
        f"{__name__}:app", task_queue=queue, objects=str(objects), **cluster.settings
    )
    session = await stage.keep(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
    pipeline = Pipeline(gateway.http)
    await pipeline.put({"archive": {"type": "object"}}, _NODES)
    coalescing = Pipeline(gateway.http)
    definition = coalescing.definition({"archive": {"type": "object"}}, _NODES)
    await gateway.http.call("pipeline/put", definition | {"coalesce": "100ms"})
    # Written once, so that the load generator does little. Each call puts its number in.
    one = json.dumps(pipeline.event(_EVENT, "CALL"))
    shared = json.dumps(coalescing.event(_EVENT, "CALL"))
    batch = json.dumps([pipeline.event(_EVENT, f"CALL-{n}") for n in range(_BATCH)])
    numbers = itertools.count()

    async def empty() -> int:
        await cluster.handlers.execute_workflow("Empty", id=unique("empty"), task_queue=queue)
        return 1

    async def ingest(operation: str, body: str, events: int) -> int:
        async with session.post(
            f"{gateway.http.url}/nexus/endpoints/main/services/pipeline/{operation}",
            data=body.replace("CALL", str(next(numbers))).encode(),
            headers={"Content-Type": "application/json", "Prefer": "wait=120"},
        ) as response:
            if (result := await response.read()).count(b'"delivered"') != events:
                raise WrongAnswers(f"{operation} answered {response.status}: {result[:300]!r}")
        return events

    found: dict[str, Contender] = {
        "empty workflows": partial(_round, empty, 32, None),
        "single events": partial(_round, partial(ingest, "ingest", one, 1), 32, objects),
        "coalesced events": partial(
            _round, partial(ingest, "ingest", shared, 1), _IN_FLIGHT, objects
        ),
        "batched events": partial(
            _round, partial(ingest, "ingest_batch", batch, _BATCH), 4, objects
        ),
    }
    for warm_up in found.values():
        await warm_up(1)
    return found


async def _round(
    call: Callable[[], Awaitable[int]], callers: int, objects: Path | None, seconds: int
) -> dict[str, float]:
    """Work counts once it has finished, and every event must then be in the store."""
    began = time.monotonic()

    async def keep_calling() -> int:
        done = 0
        while time.monotonic() < began + seconds:
            done += await call()
        return done

    done = sum(await asyncio.gather(*(keep_calling() for _ in range(callers))))
    rate = done / (time.monotonic() - began)
    if objects is not None:
        stored = sum(file.read_bytes().count(b"severity") for file in objects.rglob("*.jsonl"))
        if stored != done:
            raise WrongAnswers(f"{done} events were delivered, and {stored} are in the store.")
        shutil.rmtree(objects / "events")
    return {"a second": rate}
