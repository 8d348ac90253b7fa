"""One handler class with every kind of operation, and every way to fail."""

import threading

from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import (
    OperationHandler,
    StartOperationContext,
    StartOperationResultSync,
    operation_handler,
    service_handler,
    sync_operation,
)
from temporalio import nexus
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

import nexusgw
from harness.scripted import Obedient


def _declined():
    error = ApplicationError("Declined", {"code": 51}, type="Declined", non_retryable=True)
    error.__cause__ = ApplicationError("No funds", type="Bank")
    return error


def _because(error, cause):
    error.__cause__ = cause
    return error


FINAL = {
    "failed": lambda: OperationError("No", state=OperationErrorState.FAILED),
    "failed with causes": lambda: _because(FINAL["failed"](), _declined()),
    "canceled": lambda: OperationError("Withdrawn", state=OperationErrorState.CANCELED),
    "bad request": lambda: HandlerError("Bad", type=HandlerErrorType.BAD_REQUEST),
    "bad request with causes": lambda: _because(FINAL["bad request"](), _declined()),
    "made final": lambda: HandlerError(
        "Down", type=HandlerErrorType.UNAVAILABLE, retryable_override=False
    ),
    "application error": _declined,
    "already started": lambda: WorkflowAlreadyStartedError("order-1", "Obedient"),
    "rpc": lambda: RPCError("No such workflow", RPCStatusCode.NOT_FOUND, b""),
}


class _Upper(OperationHandler[str, str]):
    async def start(self, ctx, input):
        return StartOperationResultSync(input.upper())

    async def cancel(self, ctx, token):
        raise NotImplementedError


class _UpperInThread(OperationHandler[str, str]):
    def start(self, ctx, input):
        return StartOperationResultSync(input.upper())

    def cancel(self, ctx, token):
        raise NotImplementedError


_INFO = ("namespace", "task_queue", "service", "operation")  # SDK 1.38 added the last two.


def _surroundings():
    info = nexus.info()
    return {
        "info": [getattr(info, name, None) for name in _INFO],
        "client": nexus.client().namespace,
        "shutdown": nexus.is_worker_shutdown(),
        "on the loop": threading.current_thread() is threading.main_thread(),
    }


async def _obey(client, order, workflow_id):
    if order == "at once":
        return nexus.TemporalOperationResult.sync("done at once")
    return await client.start_workflow(Obedient.run, order, id=workflow_id)


@service_handler(name="kinds")
class Kinds:
    @sync_operation
    async def in_a_task(self, ctx: StartOperationContext, input: str) -> dict:
        nexus.metric_meter().create_counter("calls").add(1)
        return _surroundings() | {"tenant": ctx.headers["x-tenant"]}

    @sync_operation
    def in_a_thread(self, ctx: StartOperationContext, input: str) -> dict:
        return _surroundings()

    @sync_operation
    async def nothing(self, ctx: StartOperationContext, input: str) -> None:
        pass

    @operation_handler
    def by_hand(self) -> OperationHandler[str, str]:
        return _Upper()

    @operation_handler
    def by_hand_in_a_thread(self) -> OperationHandler[str, str]:
        return _UpperInThread()

    @nexus.workflow_run_operation
    async def workflow_run(
        self, ctx: nexus.WorkflowRunOperationContext, order: str
    ) -> nexus.WorkflowHandle[str]:
        return await ctx.start_workflow(Obedient.run, order, id=ctx.request_id)

    if hasattr(nexus, "TemporalStartOperationContext"):  # Older SDKs pass one.

        @nexus.temporal_operation
        async def temporal(
            self,
            ctx: nexus.TemporalStartOperationContext,
            client: nexus.TemporalNexusClient,
            order: str,
        ) -> nexus.TemporalOperationResult[str]:
            return await _obey(client, order, ctx.request_id)

    else:

        @nexus.temporal_operation
        async def temporal(
            self, client: nexus.TemporalNexusClient, order: str
        ) -> nexus.TemporalOperationResult[str]:
            return await _obey(client, order, nexus.info().request_id)

    @sync_operation
    async def fail(self, ctx: StartOperationContext, how: str) -> None:
        raise FINAL[how]()

    @sync_operation
    def fail_in_a_thread(self, ctx: StartOperationContext, how: str) -> None:
        raise FINAL[how]()

    @sync_operation
    async def who(self, ctx: StartOperationContext, input: str) -> nexusgw.Caller:
        return nexusgw.caller()

    @sync_operation
    def who_in_a_thread(self, ctx: StartOperationContext, input: str) -> nexusgw.Caller:
        return nexusgw.caller()
