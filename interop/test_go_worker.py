"""A worker written in Go, behind a gateway that has no app."""

import pytest
from temporalio.exceptions import CancelledError

from harness.callers import failure_of, nexus_events
from harness.children import Child
from harness.gateways import ROOT, GatewayProcess, nexusgw
from harness.histories import cancel_once_started
from harness.temporal import both_routes
from interop.observe import answers_to, application_failure, ending_of

pytestmark = both_routes


@pytest.fixture(scope="module")
async def orders(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    worker = [ROOT / "interop/go/bin/worker", cluster.address, cluster.handlers.namespace]
    async with (
        Child(worker, folder / "worker.log"),
        GatewayProcess(None, folder, **cluster.settings) as gateway,
    ):
        ran = await nexusgw(
            "endpoint", "apply", "interop/go/worker/orders.yaml", url=gateway.http.url
        )
        assert ran.status == 0, ran
        yield gateway.http


@pytest.fixture(scope="module")
async def ship(orders, cluster, callers):
    """Starts a workflow that calls the operation."""
    async with cluster.endpoint_for(orders, "orders") as endpoint:
        yield lambda **order: callers.start(endpoint.spec.name, "orders/ship", order)


async def test_curl_gets_a_result_a_typed_failure_and_a_cancel(orders, cluster):
    shipped, failed, canceled = await answers_to("ship.sh", orders)

    assert shipped == {"tracking": "NZ-1"}
    assert application_failure(failed)["type"] == "NoCarrier"
    assert canceled["details"]["state"] == "canceled"
    assert await ending_of(cluster, "ship-3") == "CANCELED"


async def test_a_workflow_gets_the_result(ship, cluster):
    caller = await ship(order_id="4", country="NZ")

    assert await caller.result() == {"tracking": "NZ-4"}
    assert await ending_of(cluster, "ship-4") == "COMPLETED"


async def test_a_workflow_gets_the_failure_with_its_type_and_details(ship):
    failure = await failure_of(await ship(order_id="5", country="AQ"))

    assert (failure.type, failure.message) == ("NoCarrier", "No carrier goes there")
    assert list(failure.details) == [{"country": "AQ"}]


async def test_canceling_a_workflow_cancels_the_go_workflow(ship, cluster):
    caller = await ship(order_id="6", country="NZ", hold_days=7)

    await cancel_once_started(caller)

    assert isinstance(await failure_of(caller), CancelledError)
    assert "CANCELED" in await nexus_events(caller)
    assert await ending_of(cluster, "ship-6") == "CANCELED"
