"""Load from 32 caller workflows at a time, each of which makes ten calls in a row."""

from datetime import timedelta

from temporalio import workflow
from temporalio.client import WorkflowFailureError
from temporalio.worker import Worker

from harness.gateways import GatewayProcess
from harness.names import unique
from loadtest.bench.app import Order
from loadtest.bench.crowd import in_a_loop
from loadtest.bench.frame import Contender, WrongAnswers
from loadtest.bench.memory import peak_memory
from loadtest.bench.stage import Stage

_AT_ONCE = 32
_LIMIT = timedelta(minutes=2)
_ORDERS = [Order(amount, "EUR", "A-1001") for amount in range(10)]


@workflow.defn(sandboxed=False)
class Caller:
    @workflow.run
    async def run(self, endpoint: str, service: str) -> list[Order]:
        client = workflow.create_nexus_client(service=service, endpoint=endpoint)
        return [await client.execute_operation("echo", o, output_type=Order) for o in _ORDERS]


async def workflows_calling(
    stage: Stage, endpoint: str, service: str, watch: GatewayProcess | None = None
) -> Contender:
    """They call the `echo` of that service."""
    client, queue = (await stage.cluster()).callers, unique("callers")
    await stage.keep(Worker(client, task_queue=queue, workflows=[Caller]))

    async def call() -> None:
        try:
            answers = await client.execute_workflow(
                Caller.run,
                args=[endpoint, service],
                id=unique("caller"),
                task_queue=queue,
                execution_timeout=_LIMIT,
            )
        except WorkflowFailureError as error:
            raise WrongAnswers(f"A caller failed: {error.cause!r}") from error
        if answers != _ORDERS:
            raise WrongAnswers(f"A caller got {answers}.")

    async def one_round(seconds: int) -> dict[str, float]:
        async with peak_memory(watch) as memory:
            rate, _ = await in_a_loop(call, _AT_ONCE, seconds)
        return {"calls/s": rate * len(_ORDERS), **memory}

    await call()  # To warm up.
    return one_round
