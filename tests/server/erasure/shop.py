"""An app that repeats a customer's note wherever a handler can."""

import asyncio
from collections import Counter

import nexusrpc
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow

import nexusgw

POLICIES = {
    "shop/*": {"subject": "{customer.id}"},
    "shop/crash": {"idempotency": "at_most_once"},
    "shop/in_turn": {"serialize_by": "{note}"},
}


def order(customer, note="a note"):
    return {"customer": {"id": customer}, "note": note}


async def erase(http, **request):
    reply = await http.post("/admin/erasures", request)
    assert reply.status == 200, reply
    return reply.json


@workflow.defn(sandboxed=False)
class Ship:
    @workflow.run
    async def run(self, note: str) -> str:
        return note


@service_handler(name="shop")
class Shop:
    def __init__(self):
        self.calls, self.gate = Counter(), asyncio.Event()

    @sync_operation
    async def buy(self, ctx: StartOperationContext, order: dict) -> dict:
        self.calls[order["note"]] += 1
        ctx.outbound_links.append(nexusrpc.Link(f"https://shop.example/{order['note']}", "order"))
        return {"note": order["note"], "headers": dict(ctx.headers)}

    @sync_operation
    async def in_turn(self, ctx: StartOperationContext, order: dict) -> dict:
        return order

    @sync_operation
    async def wait(self, ctx: StartOperationContext, order: dict) -> dict:
        await self.gate.wait()
        return order

    @sync_operation
    async def decline(self, ctx: StartOperationContext, order: dict) -> None:
        raise OperationError(order["note"], state=OperationErrorState.FAILED)

    @sync_operation
    async def refuse(self, ctx: StartOperationContext, order: dict) -> None:
        raise HandlerError(order["note"], type=HandlerErrorType.BAD_REQUEST)

    @sync_operation
    async def stumble(self, ctx: StartOperationContext, order: dict) -> None:
        self.calls[ctx.request_id] += 1
        if self.calls[ctx.request_id] == 1:
            raise HandlerError(order["note"], type=HandlerErrorType.UNAVAILABLE)

    @sync_operation
    async def crash(self, ctx: StartOperationContext, order: dict) -> None:
        raise ValueError(order["note"])

    @nexus.workflow_run_operation
    async def ship(
        self, ctx: nexus.WorkflowRunOperationContext, order: dict
    ) -> nexus.WorkflowHandle[str]:
        return await ctx.start_workflow(Ship.run, order["note"], id=f"ship-{order['note']}")


async def onboard(run, order: dict):
    note = await run.step(f"check {order['note']}", lambda: order["note"])
    await run.progress(0.5, note, order)
    await run.log(note)
    await run.artifact(f"small {note}", note)
    await run.artifact("large", note + " " * 100_000)
    decision = await run.wait_for_event("decision", timeout=3600)
    if decision["fail"]:
        raise ValueError(note)
    return decision


def app_with(shop, **options):
    return nexusgw.App(handlers=[shop], workflows=[Ship], runs={"onboard": onboard}, **options)
