"""Workflows and a Nexus service for a stock worker, which knows nothing of the gateway."""

from collections import Counter

from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from harness.names import unique


@workflow.defn
class Ship:
    released = False

    @workflow.run
    async def run(self, order: dict) -> dict:
        if order.get("hold"):
            await workflow.wait_condition(lambda: self.released)
        if order.get("lost"):
            raise ApplicationError("The parcel is lost", {"depot": 7}, type="Lost")
        headers = workflow.info().headers
        read = workflow.payload_converter().from_payload
        return {
            "id": workflow.info().workflow_id,
            "headers": {n: read(headers[n]) for n in headers},
        }

    @workflow.signal
    def release(self):
        self.released = True


@workflow.defn
class Echo:
    @workflow.run
    async def run(self, value: RawValue) -> RawValue:
        return value


@workflow.defn
class NoInput:
    @workflow.run
    async def run(self) -> None:
        pass


@service_handler(name="shipping")
class Shipping:
    def __init__(self):
        self.calls = Counter()

    @sync_operation
    async def quote(self, ctx: StartOperationContext, parcel: str) -> dict:
        self.calls[parcel] += 1
        if parcel == "too heavy":
            raise OperationError("Over 30 kg", state=OperationErrorState.FAILED)
        if parcel == "unknown":
            raise HandlerError("No such parcel", type=HandlerErrorType.NOT_FOUND)
        return {"request_id": ctx.request_id, "headers": dict(ctx.headers)}

    @sync_operation
    async def echo(self, ctx: StartOperationContext, value: RawValue) -> RawValue:
        return value

    @nexus.workflow_run_operation
    async def ship(
        self, ctx: nexus.WorkflowRunOperationContext, order: dict
    ) -> nexus.WorkflowHandle[dict]:
        self.calls[order["id"]] += 1
        return await ctx.start_workflow(Ship.run, order, id=order["id"])


def stock_worker(client, *services):
    return Worker(
        client,
        task_queue=unique("stock"),
        workflows=[Ship, Echo, NoInput],
        nexus_service_handlers=services,
        workflow_runner=UnsandboxedWorkflowRunner(),
    )
