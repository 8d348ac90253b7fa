"""The service that every language calls: nexusgw dev interop.python.payments:app"""

from dataclasses import dataclass

from google.protobuf.timestamp_pb2 import Timestamp
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow
from temporalio.exceptions import ApplicationError

with workflow.unsafe.imports_passed_through():
    import nexusgw

LIMIT = 100_000


@dataclass
class Payment:
    order: str
    cents: int


@dataclass
class Quote:
    fee: int


@dataclass
class Receipt:
    id: str


@workflow.defn
class Charge:
    @workflow.run
    async def run(self, payment: Payment) -> Receipt:
        if payment.cents > LIMIT:
            raise ApplicationError("Over the limit", {"limit": LIMIT}, type="CardDeclined")
        return Receipt(f"receipt-{payment.order}")


@workflow.defn
class Hold:
    @workflow.run
    async def run(self, payment: Payment) -> None:
        await workflow.wait_condition(lambda: False)


@service_handler(name="payments")
class Payments:
    @sync_operation
    async def quote(self, ctx: StartOperationContext, payment: Payment) -> Quote:
        """The fee for a payment."""
        return Quote(payment.cents * 3 // 100)

    @nexus.workflow_run_operation
    async def charge(
        self, ctx: nexus.WorkflowRunOperationContext, payment: Payment
    ) -> nexus.WorkflowHandle[Receipt]:
        """Take a payment, or fail with CardDeclined."""
        return await ctx.start_workflow(Charge.run, payment, id=f"charge-{ctx.request_id}")

    @nexus.workflow_run_operation
    async def hold(
        self, ctx: nexus.WorkflowRunOperationContext, payment: Payment
    ) -> nexus.WorkflowHandle[None]:
        """Hold funds until canceled."""
        return await ctx.start_workflow(Hold.run, payment, id=f"hold-{payment.order}")

    @sync_operation
    async def ping(self, ctx: StartOperationContext, nothing: None) -> None:
        """Take nothing and give nothing."""

    @sync_operation
    async def tenant(self, ctx: StartOperationContext, nothing: None) -> str:
        """The caller's Tenant header."""
        return ctx.headers.get("tenant", "")

    @sync_operation
    async def settlement(self, ctx: StartOperationContext, paid: Timestamp) -> Timestamp:
        """When a payment settles: two days after it is made."""
        return Timestamp(seconds=paid.seconds + 2 * 86400, nanos=paid.nanos)


app = nexusgw.App(handlers=[Payments()], workflows=[Charge, Hold])
