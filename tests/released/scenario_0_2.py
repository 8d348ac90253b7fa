"""A little of what release 0.2.0 began to store, and what a later version must make of it."""

import hmac
import json

from nexusrpc import OperationError, OperationErrorState
from nexusrpc.handler import (
    OperationHandler,
    StartOperationContext,
    operation_handler,
    service_handler,
    sync_operation,
)

import nexusgw
from tests.released import scenario
from tests.released.scenario import ADDRESS, GRAPH, LASTING

ENVIRONMENT = {"TILL_SECRET": "not a secret"}

_TILLS = {
    "name": "tills",
    "target": {"type": "python"},
    "policies": {
        "*": LASTING,
        "line/*": {"serialize_by": "{account}", "rate": "1000/s", "max_queued": 10},
        "till/sell": {"subject": "{customer}"},
        "till/jam": {"idempotency": "at_most_once"},
    },
    "webhooks": {
        "bank": {
            "verify": "github",
            "secret": {"env": "TILL_SECRET"},
            "by_type": {"paid": "till/sell", "bounced": "till/decline"},
        }
    },
}
_SHOP = {
    "name": "shop",
    "target": {
        "type": "http",
        "operations": {
            "exports/run": {
                "method": "POST",
                "path": "/exports/{id}",
                "poll": {"state": "status", "succeeded": ["done"], "failed": ["error"]},
            }
        },
    },
    "policies": {"*": LASTING},
}
_COALESCED = ADDRESS | {"pipelineId": "coalesced"}
_AT_ONCE = {"Prefer": "respond-async, wait=0"}

paid = []


@service_handler(name="line")
class Line:
    @operation_handler
    def hold(self) -> OperationHandler[dict, str]:
        return scenario.Transfer()

    @sync_operation
    async def pay(self, ctx: StartOperationContext, payment: dict) -> int:
        paid.append(payment["n"])
        return payment["n"]


@service_handler(name="till")
class Till:
    @sync_operation
    async def sell(self, ctx: StartOperationContext, sale: dict) -> dict:
        scenario.handled.append(ctx.operation)
        return sale

    @sync_operation
    async def count(self, ctx: StartOperationContext, till: int) -> int:
        return till

    @sync_operation
    async def decline(self, ctx: StartOperationContext, sale: dict) -> dict:
        scenario.handled.append(ctx.operation)
        raise OperationError("No funds", state=OperationErrorState.FAILED)

    @sync_operation
    async def jam(self, ctx: StartOperationContext, sale: dict) -> dict:
        scenario.handled.append(ctx.operation)
        raise RuntimeError("The drawer is stuck")


async def sweep(run, payload: dict):
    return await run.step("sum", lambda: payload["account"])


app = nexusgw.App(
    handlers=[*scenario.app.handlers, Line(), Till()],
    runs={**scenario.app.runs, "sweep": nexusgw.RunHandler(sweep, concurrency_key="a-{account}")},
)


async def play(gateway, receiver):
    """Returns the facts that `carry_on` needs, and more `readings`."""
    shop = _SHOP | {"target": _SHOP["target"] | {"url": receiver.url}}
    for endpoint in (_TILLS, shop):
        assert (await gateway.post("/admin/endpoints", endpoint)).status == 201
    viewer = (await gateway.post("/admin/keys", {"name": "audit", "role": "viewer"})).json

    for customer in ("kept", "erased"):
        assert (await _sell(gateway, customer)).status == 200
    assert (await gateway.post("/admin/erasures", {"subject": "erased"})).json["total"] == 1

    jammed = await gateway.start("till/jam", {}, on="tills")
    settlement = {"done": True, "note": "The drawer had opened."}
    assert (
        await gateway.post(f"/admin/operations/{jammed.token}/settle", settlement)
    ).status == 200

    for kind in ("paid", "bounced"):
        assert (await _post_event(gateway, kind)).status == 202
        [event] = (await gateway.get("/admin/operations", request_id=kind)).json["items"]
        await gateway.result(event["token"])

    await gateway.start("line/hold", {"account": 1}, on="tills")
    inbox = scenario.inboxes[-1].removeprefix(gateway.url)
    waiting = [
        await gateway.start("line/pay", {"account": 1, "n": n}, on="tills", headers=_AT_ONCE)
        for n in range(3)
    ]
    await gateway.post("/admin/endpoints/tills/pause", {"pattern": "till/count"})
    paused = await gateway.start("till/count", 1, on="tills", headers=_AT_ONCE)
    # Paused too, so that it is still open however long after its delay the data is read.
    delayed = await gateway.start("till/count", 2, on="tills", headers={"Nexusgw-Delay": "30d"})

    put = await gateway.call("pipeline/put", _COALESCED | GRAPH | {"coalesce": "10ms"})
    assert put.status == 200
    event = {"metadata": _COALESCED | {"messageId": "m-2"}, "log_data": {"cents": 1}}
    run = {"handler": "sweep", "payload": {"account": 1}, "runId": "r-2"}
    readings = [
        {"start": "pipeline/ingest", "value": event, "id": "coalesced"},
        {"start": "pipeline/get", "value": _COALESCED},
        {"start": "runs/execute", "value": run, "id": "keyed"},
        {"start": "runs/get", "value": {"runId": "r-2"}},
    ]
    for reading in readings:
        assert (await scenario.read(gateway, reading, None))[0] == 200
    return {
        "readings": readings,
        "viewer": viewer["secret"],
        "jammed": jammed.token,
        "inbox": inbox,
        "waiting": [reply.token for reply in waiting],
        "paused": paused.token,
        "delayed": delayed.token,
    }


async def carry_on(gateway, facts):
    paid.clear()
    scenario.handled.clear()

    viewer = gateway.using(facts["viewer"])
    story = (await viewer.get(f"/operations/{facts['jammed']}")).json["story"]
    assert (story["settled"]["done"], story["settled"]["note"]) == (True, "The drawer had opened.")
    assert (await viewer.result(facts["jammed"])).status == 403

    assert "erased" in (await _sell(gateway, "erased")).message
    assert (await _sell(gateway, "kept")).replayed
    [sale] = (await gateway.get("/admin/operations", request_id="also kept")).json["items"]
    assert sale["request_id"] == "kept"
    erasure = await gateway.post("/admin/erasures", {"subject": "kept"})
    assert erasure.json["erased"]["operations"] == 1

    for kind in ("paid", "bounced"):
        assert (await _post_event(gateway, kind)).status == 202
    assert len((await gateway.get("/admin/operations", q="paid")).json["items"]) == 1

    last = await gateway.start("line/pay", {"account": 1, "n": 3}, on="tills", headers=_AT_ONCE)
    assert paid == []
    await scenario.complete(gateway, facts["inbox"])
    results = [(await gateway.result(token)).json for token in (*facts["waiting"], last.token)]
    assert results == paid == [0, 1, 2, 3]

    assert (await gateway.operation(facts["paused"]))["waiting_for"]["reason"] == "pause"
    await gateway.cancel("till/count", facts["delayed"], on="tills")
    await gateway.operation(facts["delayed"], lambda view: view["state"] == "canceled")
    await gateway.post("/admin/endpoints/tills/resume", {"pattern": "till/count"})
    assert (await gateway.result(facts["paused"])).json == 1
    assert scenario.handled == []


async def _sell(gateway, customer):
    headers = {"Idempotency-Key": customer, "Nexus-Request-Id": f"also {customer}"}
    return await gateway.start("till/sell", {"customer": customer}, on="tills", headers=headers)


async def _post_event(gateway, kind):
    body = json.dumps({"customer": "payer"}).encode()
    signature = hmac.digest(ENVIRONMENT["TILL_SECRET"].encode(), body, "sha256").hex()
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Delivery": kind,
        "X-GitHub-Event": kind,
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    return await gateway.post("/webhooks/tills/bank", data=body, headers=headers)
