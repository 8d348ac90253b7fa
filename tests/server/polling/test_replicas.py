"""Which process takes a task: a stock worker, then any replica that is fit to."""

import pytest
from nexusrpc.handler import service_handler
from temporalio import nexus
from temporalio.client import WorkflowFailureError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from harness.callers import nexus_events
from harness.gateways import GatewayProcess, in_process
from harness.histories import cancel_once_started, token_of
from harness.names import unique
from harness.network import bad_network
from harness.scripted import Obedient, Script, app
from harness.waiting import eventually
from nexusgw import App

pytestmark = pytest.mark.slow


@service_handler(name="orders")
class Orders:
    @nexus.workflow_run_operation
    async def place(
        self, ctx: nexus.WorkflowRunOperationContext, id: str
    ) -> nexus.WorkflowHandle[str]:
        return await ctx.start_workflow(Obedient.run, "wait", id=id)


orders = App(
    handlers=[Orders()],
    workflows=[Obedient],
    worker_options={"workflow_runner": UnsandboxedWorkflowRunner()},
)


async def checks(gateway):
    return (await gateway.get("/readyz")).json["checks"]


async def comes_to(gateway, polling):
    async def reached():
        return (await checks(gateway)).get("polling") == polling

    await eventually(reached)


async def test_the_gateway_replaces_a_worker_whose_operations_are_open(cluster, callers, tmp_path):
    settings, ids = cluster.settings, [unique("order") for _ in range(3)]
    worker = Worker(
        cluster.handlers,
        task_queue=settings["poll"],
        nexus_service_handlers=orders.handlers,
        workflows=orders.workflows,
        **orders.worker_options,
    )
    async with cluster.endpoint(task_queue=settings["poll"]) as endpoint:
        async with worker:
            finishing, canceled = [
                await callers.start(endpoint.spec.name, "orders/place", id) for id in ids[:2]
            ]
            for caller in (finishing, canceled):
                await token_of(caller)

        async with GatewayProcess(
            "tests.server.polling.test_replicas:orders", tmp_path, **settings
        ) as gateway:
            new = await callers.start(endpoint.spec.name, "orders/place", ids[2])
            token = await token_of(new)
            await cancel_once_started(canceled)
            for id in (ids[0], ids[2]):
                await cluster.handlers.get_workflow_handle(id).signal("order", "succeed")

            assert [await caller.result() for caller in (finishing, new)] == ["done", "done"]
            with pytest.raises(WorkflowFailureError):
                await canceled.result()
            assert list(await nexus_events(canceled))[-1] == "CANCELED"
            stored = (await gateway.http.get("/admin/operations")).json["items"]
            assert [operation["token"] for operation in stored] == [token]


async def test_a_replica_takes_no_task_while_it_drains_or_its_database_is_down(
    cluster, postgres, call
):
    async def served_by_the_fit_one():
        before = await taken(unfit)
        for _ in range(12):
            assert await (await call(Script(fit, "sync"), endpoint.spec.name)).result() == "done"
        return await taken(unfit) == before

    async def taken(gateway):
        return gateway.parts.engine.start.count

    def counting(engine):
        async def start(*args):
            start.count += 1
            return await real(*args)

        real, engine.start, start.count = engine.start, start, 0

    settings = cluster.settings | {"workers": False}
    async with (
        bad_network(postgres) as network,
        in_process(app, postgres, **settings) as fit,
        in_process(app, network.url, shutdown_delay="8s", **settings) as unfit,
        cluster.endpoint_for(fit) as endpoint,
    ):
        counting(unfit.parts.engine)
        network.stall()
        await comes_to(unfit, "stopped")
        assert await served_by_the_fit_one()

        network.resume()
        await comes_to(unfit, "ok")
        while await served_by_the_fit_one():
            pass

        unfit.stop()
        await comes_to(unfit, "stopped")
        assert await served_by_the_fit_one()
