"""Synchronous calls from 32 caller workflows at a time, each of which makes ten in a row."""

from datetime import timedelta
from functools import partial

from temporalio import workflow
from temporalio.client import WorkflowFailureError
from temporalio.worker import Worker

from harness.names import unique
from loadtest.bench.app import Order
from loadtest.bench.crowd import in_a_loop
from loadtest.bench.frame import Contender, Target, WrongAnswers
from loadtest.bench.stage import Stage

TARGETS = [Target("calls/s", "SQLite", "worker target", at_least=1.1, aim=1.3)]

_AT_ONCE = 32
_LIMIT = timedelta(minutes=2)
_ORDERS = [Order(amount, "EUR", "A-1001") for amount in range(10)]


@workflow.defn(sandboxed=False)
class Caller:
    @workflow.run
    async def run(self, endpoint: str) -> list[Order]:
        bench = workflow.create_nexus_client(service="bench", endpoint=endpoint)
        return [await bench.execute_operation("echo", o, output_type=Order) for o in _ORDERS]


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster, queue = await stage.cluster(), unique("callers")
    gateway = await stage.gateway(workers=False, **cluster.settings)
    endpoints = {
        "SQLite": await stage.keep(cluster.endpoint(url=await gateway.http.services_url())),
        "worker target": await stage.worker_target(),
    }
    await stage.keep(Worker(cluster.callers, task_queue=queue, workflows=[Caller]))

    async def call(endpoint: str) -> None:
        try:
            answers = await cluster.callers.execute_workflow(
                Caller.run,
                endpoint,
                id=unique("caller"),
                task_queue=queue,
                execution_timeout=_LIMIT,
            )
        except WorkflowFailureError as error:
            raise WrongAnswers(f"A caller failed: {error.cause!r}") from error
        if answers != _ORDERS:
            raise WrongAnswers(f"A caller got {answers}.")

    async def one_round(endpoint: str, seconds: int) -> dict[str, float]:
        rate, _ = await in_a_loop(partial(call, endpoint), _AT_ONCE, seconds)
        return {"calls/s": rate * len(_ORDERS)}

    for endpoint in endpoints.values():
        await call(endpoint.spec.name)  # To warm up.
    return {name: partial(one_round, endpoint.spec.name) for name, endpoint in endpoints.items()}
