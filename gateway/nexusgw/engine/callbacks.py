"""Sending one callback."""

import asyncio

from nexusrpc import HandlerError

from nexusgw.base.log import log
from nexusgw.base.settings import SetupError
from nexusgw.engine.memory import Memory
from nexusgw.engine.rendering import Rendered, Undeliverable, render, render_undeliverable
from nexusgw.ledger import deliveries
from nexusgw.ledger.deliveries import TryResult
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import DeadLetter, Delivery, Operation
from nexusgw.outbound.client import TIMEOUT_SECONDS, NotAllowed, OutboundClient, Unreachable
from nexusgw.outbound.signing import Signer
from nexusgw.protocol.callbacks import completion_headers
from nexusgw.protocol.links import format_links
from nexusgw.protocol.replies import says_not_found
from nexusgw.targets.targets import Targets
from nexusgw.telemetry import metrics, tracing
from nexusgw.temporal.completions import Completions


class Callbacks:
    def __init__(
        self,
        ledger: Ledger,
        targets: Targets,
        outbound: OutboundClient,
        signer: Signer,
        completions: Completions,
        memory: Memory,
    ) -> None:
        self._ledger = ledger
        self._targets = targets
        self._outbound = outbound
        self._signer = signer
        self._completions = completions
        self._memory = memory

    async def try_once(self, delivery: Delivery) -> tuple[Delivery, DeadLetter | None]:
        operations = self._ledger.operations
        operation = delivery.operation or await operations.get(delivery.operation_id)
        assert operation is not None, "retention waits for the outbox"
        with tracing.working_on(operation, "callback"):
            try:
                answer = await self._send(operation, delivery)
            except Undeliverable as why:
                return deliveries.undeliverable(operation, delivery, self._ledger.now(), str(why))
            tried, letter = deliveries.after_try(operation, delivery, self._ledger.now(), answer)
            _report(tried)
        return tried, letter

    async def _send(self, operation: Operation, delivery: Delivery) -> TryResult:
        try:
            outcome = await self._render(operation, delivery)
            send = self._hand_to_temporal if operation.caller.polled else self._post
            return await send(operation, delivery, outcome)
        except NotAllowed as error:
            return TryResult(str(error), final=True)
        except (Unreachable, HandlerError, SetupError) as error:
            return TryResult(str(error))

    async def _render(self, operation: Operation, delivery: Delivery) -> Rendered:
        reader = delivery.callback.reader
        if delivery.undeliverable is not None:
            return render_undeliverable(operation, reader, delivery.undeliverable)
        assert operation.outcome is not None
        self._memory.hold_bytes(operation.caller, len(operation.outcome.body))
        return await render(await self._targets.behind(operation), operation, reader)

    async def _hand_to_temporal(
        self, operation: Operation, delivery: Delivery, outcome: Rendered
    ) -> TryResult:
        """Whatever the URL: Temporal, and not the gateway, decides where its callbacks may go."""
        input = await self._ledger.operations.input_of(operation.id)
        links = input.links if input else ()
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await self._completions.deliver(
                    delivery, operation.token, outcome.state, outcome.value, links
                )
        except TimeoutError:
            return TryResult("Temporal has not delivered it yet")

    async def _post(self, operation: Operation, delivery: Delivery, outcome: Rendered) -> TryResult:
        url, to_temporal = delivery.callback.url, delivery.callback.reader.temporal
        headers = self._headers(operation, delivery, outcome)
        reply = await self._outbound.post(
            url, headers, outcome.content.data, to_temporal=to_temporal
        )
        if to_temporal and says_not_found(reply.status, reply.body):
            return TryResult("HTTP 404", 404, final=True, caller_gone=True)
        return TryResult.of_status(reply.status, reply.retry_after)

    def _headers(
        self, operation: Operation, delivery: Delivery, outcome: Rendered
    ) -> dict[str, str]:
        started, closed = operation.created_at, operation.closed_at or operation.created_at
        message_id = f"msg_{operation.id:x}_{delivery.position}"
        traced_by_caller = "traceparent" in delivery.callback.headers
        headers = {
            **({} if traced_by_caller else tracing.headers()),
            **delivery.callback.headers,
            **completion_headers(operation.token, outcome.state, started, closed),
            **self._signer.headers(message_id, self._ledger.now() // 1000, outcome.content.data),
            **outcome.headers,
        }
        if (links := format_links(operation.links)) and delivery.undeliverable is None:
            headers["Nexus-Link"] = links
        return headers


def _report(tried: Delivery) -> None:
    """A receiver that stays down is logged twice: at the first try and at the last."""
    result = "retry" if tried.state == "pending" else tried.state
    metrics.callback_tried(result)
    tracing.ended(result, failed=result in ("retry", "dead"))
    if result == "dead":
        log.error("A callback is now a dead letter: %s", tried.answer)
    elif result == "retry" and tried.tries == 1:
        log.warning("A callback failed, and will be sent again: %s", tried.answer)
