import asyncio

import pytest
from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowExecutionStatus

import nexusgw
from harness.callers import failure_of, nexus_events
from harness.gateways import in_process
from harness.names import unique
from harness.temporal import both_routes
from tests.targets.shipping import stock_worker

ENVELOPE = "application/x-temporal-payload"
SEALED = Payload(metadata={"encoding": b"binary/encrypted", "key-id": b"k1"}, data=b"\x00\xff\x01")


@pytest.fixture(scope="module")
async def target(cluster):
    """Its worker is in the other namespace than the gateway's own."""
    async with stock_worker(cluster.callers) as worker:
        where = {"task_queue": worker.task_queue, "namespace": cluster.callers.namespace}
        named = {"workflow": "Ship", "id": "ship/{order.id}", **where}
        yield {
            "type": "workflow",
            "headers": {"allow": ["x-*"], "drop": ["x-debug"], "rename": {"X-Team": "team"}},
            "operations": {
                "orders/ship": named,
                "orders/join": named | {"on_conflict": "use_existing"},
                "orders/once": named | {"on_reuse": "reject"},
                "orders/replace": named | {"on_conflict": "terminate_existing"},
                "orders/hurry": named | {"execution_timeout": "1s"},
                "orders/echo": {"workflow": "Echo", **where},
                "orders/nothing": {"workflow": "NoInput", **where},
            },
        }


@pytest.fixture(scope="module")
async def orders(gateway, target):
    return await gateway.declare(target)


def order(**fields):
    return {"order": {"id": unique("order")}, **fields}


def handle_of(cluster, order):
    return cluster.callers.get_workflow_handle(f"ship/{order['order']['id']}")


async def test_the_id_comes_from_the_input_and_only_named_headers_pass(gateway, orders):
    headers = {"X-Team": "north", "X-Zone": "é", "X-Debug": "1", "Other": "1", "Cookie": "a=b"}
    reply = await gateway.call("orders/ship", {"order": {"id": 42}}, on=orders, headers=headers)
    assert reply.json == {"id": "ship/42", "headers": {"team": "north", "x-zone": "é"}}


@both_routes
async def test_a_caller_workflow_gets_results_failures_and_links(gateway, orders, cluster, callers):
    async with cluster.endpoint_for(gateway, orders) as endpoint:
        name, sent = endpoint.spec.name, order()
        caller = await callers.start(name, "orders/ship", sent)
        assert (await caller.result())["id"] == handle_of(cluster, sent).id
        assert await callers.call(name, "orders/nothing") is None
        lost = await failure_of(await callers.start(name, "orders/ship", order(lost=True)))

    assert (lost.type, list(lost.details)) == ("Lost", [{"depot": 7}])
    [link] = (await nexus_events(caller))["STARTED"].links
    assert link.workflow_event.workflow_id == handle_of(cluster, sent).id
    first = (await handle_of(cluster, sent).fetch_history()).events[0]
    inboxes = first.workflow_execution_started_event_attributes.completion_callbacks
    [owner] = [first] if cluster.polled else inboxes
    assert [link.workflow_event.workflow_id for link in owner.links] == [caller.id]


async def test_duplicates_start_one_workflow(gateway, orders, cluster):
    sent = order(hold=True)
    starts = (gateway.start("orders/ship", sent, id="twice", on=orders) for _ in range(5))
    assert len({(reply.status, reply.token) for reply in await asyncio.gather(*starts)}) == 1


async def test_a_credential_that_cannot_be_sent_leaves_no_caller_waiting(gateway, target, tmp_path):
    (tmp_path / "key").write_text("wrapped over\ntwo lines\n")
    name = await gateway.declare(target | {"credential": {"file": str(tmp_path / "key")}})
    for _ in range(2):
        async with asyncio.timeout(30):
            reply = await gateway.start("orders/echo", 1, id="wrapped", on=name)
        assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (500, "true")

    (tmp_path / "key").write_text("mended")
    assert (await gateway.call("orders/echo", 1, id="wrapped", on=name)).json == 1


async def test_an_id_in_use_is_a_final_conflict(gateway, orders):
    running, closed = order(hold=True), order()
    assert (await gateway.start("orders/ship", running, on=orders)).status == 201
    assert (await gateway.call("orders/ship", closed, on=orders)).status == 200

    for operation, sent in [("orders/ship", running), ("orders/once", closed)]:
        clash = await gateway.start(operation, sent, on=orders)
        assert (clash.status, clash.headers["Nexus-Request-Retryable"]) == (409, "false")
        assert sent["order"]["id"] in clash.message
    assert (await gateway.call("orders/ship", closed, on=orders)).status == 200


async def test_operations_that_share_a_workflow_cancel_only_themselves(gateway, orders, cluster):
    sent = order(hold=True)
    first, second, third = [await gateway.start("orders/join", sent, on=orders) for _ in range(3)]
    await gateway.cancel("orders/join", first.token, on=orders)
    assert (await gateway.result(first.token)).headers["Nexus-Operation-State"] == "canceled"

    await handle_of(cluster, sent).signal("release")
    results = [await gateway.result(reply.token) for reply in (second, third)]
    assert [result.json["id"] for result in results] == [handle_of(cluster, sent).id] * 2


async def test_cancel_terminate_and_timeout_each_reach_the_caller(gateway, orders, cluster):
    canceled, replaced = order(hold=True), order(hold=True)
    replies = [
        await gateway.start("orders/ship", canceled, on=orders),
        await gateway.start("orders/ship", replaced, on=orders),
        await gateway.start("orders/hurry", order(hold=True), on=orders),
    ]
    await gateway.cancel("orders/ship", replies[0].token, on=orders)
    await gateway.start("orders/replace", replaced, on=orders)

    endings = [(await gateway.result(reply.token)).json["cause"]["details"] for reply in replies]
    kinds = ["canceledFailureInfo", "terminatedFailureInfo", "timeoutFailureInfo"]
    assert [kind in ending for kind, ending in zip(kinds, endings, strict=True)] == [True] * 3
    status = (await handle_of(cluster, canceled).describe()).status
    assert status == WorkflowExecutionStatus.CANCELED


async def test_an_encrypted_payload_passes_untouched(gateway, orders):
    sent = SEALED.SerializeToString()
    reply = await gateway.call(
        "orders/echo", data=sent, on=orders, headers={"Content-Type": ENVELOPE}
    )
    assert Payload.FromString(reply.body) == SEALED


@pytest.mark.parametrize("id", [None, 1.5, True, "", {"a": 1}, "line\nbreak"])
async def test_an_input_that_cannot_fill_the_id_names_the_field(gateway, orders, id):
    reply = await gateway.start("orders/ship", {"order": {"id": id}}, on=orders)
    assert reply.status == 400
    assert "order.id" in reply.message


async def test_a_link_that_is_no_url_is_refused_before_any_work(gateway, orders):
    link = '<http://[x>; type="temporal.api.common.v1.Link.WorkflowEvent"'
    reply = await gateway.start("orders/echo", 1, on=orders, headers={"Nexus-Link": link})
    assert (reply.status, "Nexus-Link" in reply.message) == (400, True)


async def test_an_unknown_operation_lists_the_declared_ones(gateway, orders):
    reply = await gateway.start("orders/shp", on=orders)
    assert reply.status == 404
    assert "hurry, join" in reply.message


async def test_the_reconciler_can_be_the_only_source(cluster, sqlite, target):
    settings = {"inbox": False, "reconcile_interval": "100ms", **cluster.settings}
    async with in_process(nexusgw.App(), sqlite, **settings) as gateway:
        await gateway.post("/admin/endpoints", {"name": "orders", "target": target})
        assert (await gateway.call("orders/echo", [1], on="orders")).json == [1]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"operations": {"ship": {"workflow": "W", "task_queue": "q"}}}, "SERVICE/OPERATION"),
        ({"operations": {"a/b": {"workflow": "W"}}}, "task_queue"),
        ({"operations": {"a/b": {"workflow": "W", "task_queue": "q", "id": "{a"}}}, "braces"),
        ({"headers": {"set": {"token": {"env": "HOME"}}}}, "history"),
        ({"credential": "a plain secret"}, "a secret is a reference"),
    ],
)
async def test_a_bad_declaration_is_refused_by_name(gateway, target, change, named):
    reply = await gateway.post("/admin/endpoints", {"name": "bad", "target": target | change})
    assert reply.status == 400
    assert named in reply.message


async def test_the_credential_goes_with_every_request_about_the_workflow(
    gateway, target, tmp_path, monkeypatch
):
    (tmp_path / "key").write_text("s3cret")
    name = await gateway.declare(target | {"credential": {"file": str(tmp_path / "key")}})
    service, sent = gateway.parts.temporal.client.workflow_service, {}

    def watch(method):
        async def watched(request, **options):
            if "keyed" in str(request):
                sent[method] = options["metadata"]
            return await real(request, **options)

        real = getattr(service, method)
        monkeypatch.setattr(service, method, watched)

    methods = [f"{verb}_workflow_execution" for verb in ("start", "describe", "request_cancel")]
    for method in methods:
        watch(method)
    started = await gateway.start("orders/ship", {"order": {"id": "keyed"}, "hold": 1}, on=name)
    await gateway.parts.engine.reconciler.reconcile()
    await gateway.cancel("orders/ship", started.token, on=name)
    await gateway.result(started.token)
    assert sent == {method: {"authorization": "Bearer s3cret"} for method in methods}
