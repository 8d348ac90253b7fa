"""The operations. A merchant is known by its API key, and reaches only its own payments."""

import nexusgw
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ApplicationError

from payments.capture import Capture
from payments.cards import Cards
from payments.contract import Charge, Payment, Payments
from payments.store import Store


@service_handler(service=Payments)
class PaymentsHandler:
    def __init__(self, store: Store, cards: Cards) -> None:
        self._store = store
        self._cards = cards

    @sync_operation
    async def authorize(self, ctx: StartOperationContext, charge: Charge) -> Payment:
        """Hold money on the card, or fail with CardDeclined."""
        merchant = _merchant()
        if charge.cents <= 0:
            raise HandlerError("cents must be above zero.", type=HandlerErrorType.BAD_REQUEST)
        # After a crash this runs again, with the same ctx.request_id.
        if not await self._cards.hold(charge.cents, idempotency_key=ctx.request_id):
            why = ApplicationError("Declined", {"cents": charge.cents}, type="CardDeclined")
            raise OperationError(
                "The card was declined.", state=OperationErrorState.FAILED
            ) from why
        return await self._store.add(ctx.request_id, merchant, charge)

    @nexus.workflow_run_operation
    async def capture(
        self, ctx: nexus.WorkflowRunOperationContext, id: str
    ) -> nexus.WorkflowHandle[Payment]:
        """Take the money that a payment holds."""
        return await ctx.start_workflow(
            Capture.run,
            await self._own_payment(id),
            id=f"capture-{id}",
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )

    @sync_operation
    async def get(self, ctx: StartOperationContext, id: str) -> Payment:
        """A payment as it is now."""
        return await self._own_payment(id)

    async def _own_payment(self, id: str) -> Payment:
        if (payment := await self._store.find(id, _merchant())) is None:
            raise HandlerError("You have no such payment.", type=HandlerErrorType.NOT_FOUND)
        return payment


def _merchant() -> str:
    if (name := nexusgw.caller().key) is None:
        raise HandlerError("Send a merchant's API key.", type=HandlerErrorType.UNAUTHENTICATED)
    return name
