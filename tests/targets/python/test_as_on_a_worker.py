"""One handler class gives a workflow the same on the gateway as on a plain Temporal worker."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import pytest
from temporalio.client import WorkflowFailureError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

import nexusgw
from harness.histories import cancel_once_started, event
from harness.names import unique
from harness.scripted import Obedient, behind_temporal
from nexusgw.protocol.failures import scrub
from tests.targets.python.kinds import FINAL, Kinds

SUCCEEDING = [
    ("in_a_task", ""),
    ("in_a_thread", ""),
    ("nothing", ""),
    ("by_hand", "quiet"),
    ("by_hand_in_a_thread", "quiet"),
    ("workflow_run", "succeed"),
    ("temporal", "at once"),
    ("temporal", "succeed"),
]
FAILING = [
    ("workflow_run", "fail"),
    ("temporal", "fail"),
    ("fail_in_a_thread", "failed with causes"),
    *(("fail", how) for how in FINAL),
]


@pytest.fixture(scope="module")
async def endpoints(cluster, tmp_path_factory):
    """The gateway's and the worker's. The worker runs the workflows of both."""
    queue, folder = unique("queue"), tmp_path_factory.mktemp("gateway")
    app = nexusgw.App(handlers=[Kinds()], workflows=[Obedient], task_queue=queue)
    async with (
        Worker(
            cluster.handlers,
            task_queue=queue,
            nexus_service_handlers=[Kinds()],
            workflows=[Obedient],
            workflow_runner=UnsandboxedWorkflowRunner(),
            nexus_task_executor=ThreadPoolExecutor(),
        ),
        cluster.endpoint(task_queue=queue) as worker,
        behind_temporal(cluster, folder, app, workers=False) as gateway,
    ):
        yield gateway.in_temporal, worker.spec.name


async def on_both(callers, endpoints, operation, input):
    # `Prefer` keeps a slow machine from turning a synchronous answer into an asynchronous one.
    headers = {"x-tenant": "acme"} | ({} if input == "wait" else {"prefer": "wait=9"})
    return await asyncio.gather(
        *(callers.start(name, f"kinds/{operation}", input, headers=headers) for name in endpoints)
    )


async def seen_by(caller):
    with pytest.raises(WorkflowFailureError) as ended:
        await caller.result()
    return scrub(ended.value.cause.failure).cause


@pytest.mark.parametrize(("operation", "input"), SUCCEEDING)
async def test_results_are_the_same(callers, endpoints, operation, input):
    on_gateway, on_worker = await on_both(callers, endpoints, operation, input)
    assert await on_gateway.result() == await on_worker.result()


@pytest.mark.parametrize(("operation", "input"), FAILING)
async def test_failures_are_the_same_but_for_stack_traces(callers, endpoints, operation, input):
    on_gateway, on_worker = await on_both(callers, endpoints, operation, input)
    assert await seen_by(on_gateway) == await seen_by(on_worker)


@pytest.mark.parametrize("operation", ["workflow_run", "temporal"])
async def test_a_cancel_ends_the_same(callers, endpoints, operation):
    async def canceled(caller):
        await cancel_once_started(caller)
        ended = await event(caller, "CANCELED")
        return ended.nexus_operation_canceled_event_attributes.failure.cause

    both = await on_both(callers, endpoints, operation, "wait")
    on_gateway, on_worker = await asyncio.gather(*map(canceled, both))
    assert on_gateway == on_worker


@pytest.mark.parametrize("operation", ["who", "who_in_a_thread"])
async def test_only_the_gateway_knows_the_calling_namespace(callers, endpoints, operation):
    on_gateway, on_worker = await on_both(callers, endpoints, operation, "")
    who = itemgetter("key", "namespace", "claimed_namespace")
    assert who(await on_gateway.result()) == (None, *[callers.client.namespace] * 2)
    assert who(await on_worker.result()) == (None, None, None)
