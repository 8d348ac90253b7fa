"""An existing Nexus worker, unchanged, behind the gateway by way of Temporal's own route."""

import asyncio

import pytest
from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowExecutionStatus

import nexusgw
from harness.callers import failure_of
from harness.gateways import in_process
from harness.gateways import nexusgw as command
from harness.names import free_port, unique
from harness.temporal import both_routes
from tests.targets.shipping import Shipping, stock_worker

shipping = Shipping()


@pytest.fixture(scope="module")
async def upstream(cluster):
    async with (
        stock_worker(cluster.handlers, shipping) as worker,
        cluster.endpoint(task_queue=worker.task_queue) as endpoint,
    ):
        yield cluster.own_route(endpoint)


@pytest.fixture(scope="module")
async def front(gateway, upstream):
    created = await command(
        "endpoint", "create", "front", "--target-url", upstream, url=gateway.url
    )
    assert created.status == 0, created
    return "front"


async def test_it_gains_idempotency(gateway, front):
    parcel = unique("parcel")
    starts = (gateway.start("shipping/quote", parcel, id=parcel, on=front) for _ in range(5))
    assert len({(reply.status, reply.body) for reply in await asyncio.gather(*starts)}) == 1
    assert shipping.calls[parcel] == 1
    assert (await gateway.start("shipping/quote", "other", id=parcel, on=front)).status == 409


async def test_it_gains_polling_and_its_token_stays_inside(gateway, front, cluster):
    id = unique("order")
    started = await gateway.start("shipping/ship", {"id": id, "hold": True}, on=front)
    view = await gateway.operation(started.token)
    assert (started.status, view["workflow"]["id"]) == (201, id)

    await cluster.handlers.get_workflow_handle(id).signal("release")
    result = await gateway.result(started.token)
    assert result.json["id"] == id
    theirs = (await gateway.parts.ledger.by_token(started.token)).target_token
    assert theirs not in f"{started.headers} {started.body} {view} {result.headers}"


async def test_a_cancel_reaches_its_workflow(gateway, front, cluster):
    id = unique("order")
    started = await gateway.start("shipping/ship", {"id": id, "hold": True}, on=front)
    await gateway.cancel("shipping/ship", started.token, on=front)
    assert (await gateway.result(started.token)).headers["Nexus-Operation-State"] == "canceled"
    described = await cluster.handlers.get_workflow_handle(id).describe()
    assert described.status == WorkflowExecutionStatus.CANCELED


@both_routes
async def test_a_caller_workflow_sees_the_workers_failures(gateway, front, cluster, callers):
    async with cluster.endpoint_for(gateway, front) as endpoint:
        calls = [
            ("quote", "too heavy"),
            ("quote", "unknown"),
            ("ship", {"id": unique("o"), "lost": 1}),
        ]
        heavy, unknown, lost = [
            await failure_of(await callers.start(endpoint.spec.name, f"shipping/{name}", input))
            for name, input in calls
        ]
    assert (heavy.type, heavy.message) == ("OperationError", "Over 30 kg")
    assert (unknown.type.name, unknown.message) == ("NOT_FOUND", "No such parcel")
    assert (lost.type, list(lost.details)) == ("Lost", [{"depot": 7}])


async def test_an_encrypted_payload_passes_untouched(gateway, front):
    sealed = Payload(metadata={"encoding": b"binary/encrypted", "key-id": b"k1"}, data=b"\x00\xff")
    headers = {"Content-Type": "application/x-temporal-payload"}
    reply = await gateway.call(
        "shipping/echo", data=sealed.SerializeToString(), on=front, headers=headers
    )
    assert Payload.FromString(reply.body) == sealed


async def test_a_lost_completion_is_found_through_the_link(cluster, sqlite, upstream):
    nowhere = f"http://127.0.0.1:{free_port()}"
    settings = {"public_url": nowhere, "reconcile_interval": "100ms", **cluster.settings}
    async with in_process(nexusgw.App(), sqlite, **settings) as gateway:
        target, id = {"type": "nexus", "url": upstream}, unique("order")
        await gateway.post("/admin/endpoints", {"name": "front", "target": target})
        assert (await gateway.call("shipping/ship", {"id": id}, on="front")).json["id"] == id
    assert shipping.calls[id] == 1
