"""A little of everything that a gateway stores, and the requests that read it back."""

import json
from datetime import timedelta

from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import (
    OperationHandler,
    StartOperationContext,
    StartOperationResultAsync,
    operation_handler,
    service_handler,
    sync_operation,
)

import nexusgw

CENTURY = "36500d"  # Nothing in a recorded database may expire.
LASTING = {"retention": CENTURY, "max_open_time": CENTURY}
SETTINGS = {
    "outbound": {"allow": ["http://127.0.0.1:*"]},
    "pipeline": {"retention": CENTURY},
    "policies": {
        "*": LASTING,
        "bank/stumble": {"idempotency": "at_most_once"},
    },
}
ADDRESS = {"organisationId": "acme", "projectId": "shop", "pipelineId": "orders"}
GRAPH = {
    "startNodeId": "keep",
    "nodes": {"keep": {"type": "end", "target_id": "archive"}},
    "targets": {"archive": {"type": "object"}},
}
ORDER = {"order": "Zoë 1", "cents": 2**70, "share": 0.1, "tags": [None, True, 1.0]}

handled = []
"""The operations whose handlers ran in this process."""
inboxes = []


class Transfer(OperationHandler[dict, str]):
    async def start(self, ctx, input):
        handled.append(ctx.operation)
        inboxes.append(ctx.callback_url)
        return StartOperationResultAsync("transfer")

    async def cancel(self, ctx, token):
        raise NotImplementedError


@service_handler(name="bank")
class Bank:
    @sync_operation
    async def charge(self, ctx: StartOperationContext, order: dict) -> dict:
        handled.append(ctx.operation)
        return order

    @sync_operation
    async def decline(self, ctx: StartOperationContext, order: dict) -> dict:
        handled.append(ctx.operation)
        raise OperationError("No funds", state=OperationErrorState.FAILED)

    @sync_operation
    async def refuse(self, ctx: StartOperationContext, order: dict) -> dict:
        handled.append(ctx.operation)
        raise HandlerError("No such account", type=HandlerErrorType.NOT_FOUND)

    @sync_operation
    async def stumble(self, ctx: StartOperationContext, order: dict) -> dict:
        handled.append(ctx.operation)
        raise RuntimeError("The line went dead")

    @operation_handler
    def transfer(self) -> OperationHandler[dict, str]:
        return Transfer()


async def invoice(run, order: dict):
    total = await run.step("total", lambda: order["cents"])
    await run.sleep(timedelta(milliseconds=1))
    await run.progress(0.5, "Printing")
    await run.artifact("small.txt", "Paid")
    await run.artifact("large.txt", "Paid\n" * 20_000)
    return total


app = nexusgw.App(handlers=[Bank()], runs={"invoice": invoice})


async def complete(gateway, inbox_path):
    headers = {"Nexus-Operation-State": "succeeded"}
    assert (await gateway.post(inbox_path, "sent", headers=headers)).status == 200


async def play(gateway, receiver):
    """Returns what a later version needs to know: a key, an open operation, and what to read."""
    endpoint = {"name": "cards", "target": {"type": "python"}, "policies": SETTINGS["policies"]}
    assert (await gateway.post("/admin/endpoints", endpoint)).status == 201
    key = (await gateway.post("/admin/keys", {"name": "till", "allow": ["cards/*/*"]})).json
    assert (await gateway.call("pipeline/put", ADDRESS | GRAPH)).status == 200

    event = {"metadata": ADDRESS | {"messageId": "m-1"}, "log_data": {"cents": 2**70}}
    run = {"handler": "invoice", "payload": ORDER, "runId": "r-1"}
    starts = [(f"bank/{name}", ORDER) for name in ("charge", "decline", "refuse", "stumble")]
    starts += [("pipeline/ingest", event), ("runs/execute", run)]
    readings = [{"start": name, "value": value, "id": "first"} for name, value in starts]
    readings.append({"start": "bank/charge", "value": ORDER, "id": "first", "on": "cards"})
    for reading in readings:
        await read(gateway, reading, key["secret"])

    receiver.answers["/refusing"] = 400
    for path in ("/hearing", "/refusing"):
        started = await gateway.start("bank/transfer", ORDER, callback=receiver.url + path)
        await complete(gateway, inboxes[-1].removeprefix(gateway.url))
        await gateway.operation(started.token, lambda v: v["callbacks"][0]["state"] != "pending")
        readings.append({"get": f"/operations/{started.token}"})
    still_open = await gateway.start("bank/transfer", ORDER, id="open")

    readings += [{"get": f"/admin/{what}"} for what in ("endpoints", "keys", "audit")]
    readings += [
        {"start": "pipeline/get", "value": ADDRESS},
        {"start": "runs/get", "value": {"runId": "r-1"}},
        {"start": "runs/history", "value": {"runId": "r-1"}},
        {"start": "runs/artifact", "value": {"runId": "r-1", "name": "small.txt"}},
        {"start": "runs/artifact", "value": {"runId": "r-1", "name": "large.txt"}},
    ]
    for queue in (await gateway.call("dlq/list", {})).json["queues"]:
        readings.append({"start": "dlq/read", "value": {"key": queue["key"]}})
    return {
        "key": key["secret"],
        "open": {"token": still_open.token, "inbox": inboxes[-1].removeprefix(gateway.url)},
        "readings": readings,
    }


async def read(gateway, reading, key):
    """A status and a body. Long strings are cut short, and a story's prose is left out."""
    if "on" in reading:
        gateway = gateway.using(key)
    if "get" in reading:
        reply = await gateway.get(reading["get"])
    else:
        options = {name: reading[name] for name in ("id", "on") if name in reading}
        reply = await gateway.call(reading["start"], reading["value"], **options)
    return [reply.status, _shortened(json.loads(reply.body.decode().replace(gateway.url, "")))]


def _shortened(value):
    if isinstance(value, dict):
        return {name: _shortened(item) for name, item in value.items() if name != "story"}
    if isinstance(value, list):
        return list(map(_shortened, value))
    return f"{value[:40]}… {len(value)}" if isinstance(value, str) and len(value) > 999 else value
