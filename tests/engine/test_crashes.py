"""`kill -9` between any two steps loses no accepted operation and starts no second workflow."""

import asyncio
import signal
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest
from temporalio.service import RPCError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from harness.gateways import GatewayProcess
from harness.names import unique
from harness.scripted import Obedient, endpoint_with
from harness.temporal import both_routes
from harness.waiting import eventually

pytestmark = [pytest.mark.slow, both_routes]


@pytest.fixture(scope="module")
async def process(cluster, tmp_path_factory):
    folder, queue = tmp_path_factory.mktemp("crashing"), unique("queue")
    env = {"CRASH_FOLDER": str(folder), "CRASH_QUEUE": queue}
    app, runner = "tests.engine.crashing:app", UnsandboxedWorkflowRunner()
    async with (
        Worker(cluster.handlers, task_queue=queue, workflows=[Obedient], workflow_runner=runner),
        GatewayProcess(app, folder, env=env, lease="500ms", **cluster.settings) as process,
    ):
        process.folder = folder
        yield process


@asynccontextmanager
async def dying(process, step):
    """The gateway dies at that step, and is started again."""

    async def restart():
        await eventually(lambda: not process.running)
        assert process.process.returncode == -signal.SIGKILL, process.output
        await process.start()

    (process.folder / "die-at").write_text(step)
    async with asyncio.TaskGroup() as group:
        group.create_task(restart())
        yield


async def answered(request):
    async def attempt():
        with suppress(aiohttp.ClientError):
            return await request()

    return await eventually(attempt)


def dispatches(process, name):
    file = process.folder / name
    return file.read_text().split() if file.exists() else []


async def workflows(process, cluster, name):
    """Those that exist, of all the IDs that the handler chose."""
    found = []
    for workflow in map(cluster.handlers.get_workflow_handle, dispatches(process, name)):
        with suppress(RPCError):
            found.append(await workflow.describe())
    return found


async def finish_the_workflow(process, cluster, name):
    [run] = await eventually(lambda: workflows(process, cluster, name))
    await cluster.handlers.get_workflow_handle(run.id).signal("order", "succeed")
    return run.run_id


@pytest.mark.parametrize(
    ("step", "idempotency"),
    [
        ("before claim", "on"),
        ("after claim", "on"),
        ("after naming the workflow", "on"),
        ("before recording the workflow", "on"),
        ("before recording the workflow", "at_most_once"),
        ("after recording the workflow", "on"),
        ("after 201", "on"),
        ("before outcome", "on"),
        ("after outcome", "on"),
        ("before callback", "on"),
        ("after callback", "on"),
    ],
)
async def test_a_workflow_starts_once_and_its_outcome_arrives(
    process, cluster, receiver, step, idempotency
):
    http, name = process.http, unique("call")
    on = await endpoint_with(http, idempotency=idempotency)
    options = {"id": name, "on": on, "callback": f"{receiver.url}/hook"}
    async with dying(process, step):
        reply = await answered(lambda: http.start("crashing/backed", name, **options))
        assert reply.status == 201
        run_id = await finish_the_workflow(process, cluster, name)
    view = await http.operation(reply.token, lambda v: v["callbacks"][0]["state"] == "delivered")
    told = {(r.headers["Nexus-Operation-Token"], r.json) for r in receiver.requests}
    assert told == {(reply.token, "done")}
    assert [run.run_id for run in await workflows(process, cluster, name)] == [run_id]
    assert view["workflow"]["run_id"] == run_id


async def test_a_caller_workflow_gets_its_result_across_a_crash(process, cluster, callers):
    name = unique("call")
    async with cluster.endpoint_for(process.http) as endpoint:
        async with dying(process, "before recording the workflow"):
            caller = await callers.start(endpoint.spec.name, "crashing/backed", name)
        await finish_the_workflow(process, cluster, name)
        assert (await caller.result(), len(dispatches(process, name))) == ("done", 1)


@pytest.mark.parametrize(
    ("step", "idempotency", "status", "runs"),
    [
        ("before outcome", "on", 200, 2),
        ("before outcome", "at_most_once", 424, 1),
        ("after outcome", "at_most_once", 200, 1),
    ],
)
async def test_a_synchronous_handler_runs_again_only_if_its_outcome_was_lost_and_it_may(
    process, step, idempotency, status, runs
):
    http, name = process.http, unique("call")
    on = await endpoint_with(http, idempotency=idempotency)
    async with dying(process, step):
        reply = await answered(lambda: http.start("crashing/sync", name, id=name, on=on))
    assert (reply.status, len(dispatches(process, name))) == (status, runs)
    assert status == 200 or reply.failure_type == "OutcomeUnknown"
