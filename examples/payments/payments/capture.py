"""A capture is a workflow, so it is retried for as long as the provider is down."""

from datetime import timedelta

from temporalio import activity, workflow

with workflow.unsafe.imports_passed_through():
    from payments.cards import Cards
    from payments.contract import Payment
    from payments.store import Store


class CaptureActivities:
    def __init__(self, store: Store, cards: Cards) -> None:
        self._store = store
        self._cards = cards

    @activity.defn
    async def take_money(self, payment: Payment) -> Payment:
        await self._cards.capture(payment.cents, idempotency_key=f"capture-{payment.id}")
        return await self._store.mark_captured(payment.id)


@workflow.defn
class Capture:
    @workflow.run
    async def run(self, payment: Payment) -> Payment:
        if payment.state == "captured":
            return payment
        return await workflow.execute_activity_method(
            CaptureActivities.take_money, payment, start_to_close_timeout=timedelta(seconds=30)
        )
