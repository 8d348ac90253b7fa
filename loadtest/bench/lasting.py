"""Operations that take time, on the gateway and on a stock worker alike."""

import asyncio
from functools import cache
from pathlib import Path

from nexusrpc.handler import (
    CancelOperationContext,
    OperationHandler,
    StartOperationContext,
    StartOperationResultAsync,
    operation_handler,
    service_handler,
    sync_operation,
)
from temporalio import nexus, workflow

import nexusgw
from harness.waiting import eventually
from loadtest.bench.app import Bench, Order


@workflow.defn(sandboxed=False)
class Echo:
    @workflow.run
    async def run(self, order: Order) -> Order:
        return order


class _HandOff(OperationHandler[Order, Order]):
    async def start(self, ctx: StartOperationContext, input: Order) -> StartOperationResultAsync:
        return StartOperationResultAsync(ctx.request_id)

    async def cancel(self, ctx: CancelOperationContext, token: str) -> None:
        pass


@service_handler(name="lasting")
class Lasting:
    @nexus.workflow_run_operation
    async def echo(
        self, ctx: nexus.WorkflowRunOperationContext, order: Order
    ) -> nexus.WorkflowHandle[Order]:
        return await ctx.start_workflow(Echo.run, order, id=f"echo-{ctx.request_id}")

    @nexus.workflow_run_operation
    async def idle(
        self, ctx: nexus.WorkflowRunOperationContext, id: str
    ) -> nexus.WorkflowHandle[None]:
        """No worker runs its workflow, so that stays open and costs nothing."""
        return await ctx.start_workflow("Idle", id=id, task_queue="nobody")

    @operation_handler
    def hand_off(self) -> OperationHandler[Order, Order]:
        """Nothing completes it, so it stays open."""
        return _HandOff()

    @sync_operation
    async def hold(self, ctx: StartOperationContext, file: str) -> None:
        """Ends once the file exists. A call could not say so to a gateway that is full."""
        await asyncio.shield(_appearance(file))


@cache
def _appearance(file: str) -> asyncio.Task:
    return asyncio.create_task(eventually(Path(file).exists, 600))


app = nexusgw.App(handlers=[Bench(), Lasting()], workflows=[Echo])
