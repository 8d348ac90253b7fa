"""Delivering callbacks: at least once, and with no destination able to hold up another."""

import asyncio
from collections import Counter

from msgspec.structs import replace
from nexusrpc import HandlerError

from nexusgw._tasks import Tasks
from nexusgw.ledger import deliveries
from nexusgw.ledger.records import Change, Delivery, Operation
from nexusgw.operations.ledger import Ledger
from nexusgw.operations.telling import tell, tell_undeliverable
from nexusgw.outbound.client import TIMEOUT_SECONDS, NotAllowed, OutboundClient, Unreachable
from nexusgw.outbound.signing import Signer
from nexusgw.protocol.callbacks import completion_headers
from nexusgw.protocol.links import format_links
from nexusgw.settings import SetupError
from nexusgw.targets.targets import Targets

_PER_DESTINATION = 32
_AT_ONCE = 1024
_PAGE = 64
_CLAIM_MS = (TIMEOUT_SECONDS + 2) * 1000  # A sender that dies is replaced after this long.


class Outbox:
    def __init__(
        self, ledger: Ledger, targets: Targets, outbound: OutboundClient, signer: Signer
    ) -> None:
        self._ledger = ledger
        self._table = ledger.store.outbox
        self._targets = targets
        self._outbound = outbound
        self._signer = signer
        self._sending: Counter[str] = Counter()
        self._behind = False
        self.tasks = Tasks()
        self.wake = asyncio.Event()
        ledger.listeners.append(self._changed)

    async def send_due(self) -> None:
        """Claim what is due and has room, and send it in the background."""
        while len(self.tasks) < _AT_ONCE:
            full = [name for name, count in self._sending.items() if count >= _PER_DESTINATION]
            due = await self._table.due(self._ledger.now(), full, _PAGE)
            await asyncio.gather(*(self._claim(d) for d in due if self._reserve(d)))
            if len(due) < _PAGE:
                break
        self._behind = len(self.tasks) >= _AT_ONCE or _PER_DESTINATION in self._sending.values()

    def _reserve(self, delivery: Delivery) -> bool:
        has_room = self._sending[delivery.callback.destination] < _PER_DESTINATION
        self._sending[delivery.callback.destination] += has_room
        return has_room

    def _free(self, delivery: Delivery) -> None:
        self._sending -= Counter([delivery.callback.destination])
        if self._behind:
            self.wake.set()

    async def _claim(self, delivery: Delivery) -> None:
        due_at = self._ledger.now() + _CLAIM_MS
        claimed = replace(delivery, revision=delivery.revision + 1, due_at=due_at)
        won = False
        try:
            won = await self._table.update(claimed)
        finally:
            if won:
                self.tasks.spawn(self._deliver(claimed))
            else:
                self._free(delivery)

    async def _deliver(self, delivery: Delivery) -> None:
        try:
            operation = await self._ledger.store.operations.get(delivery.operation_id)
            assert operation is not None, "retention waits for the outbox"
            answer = await self._send(operation, delivery)
            tried, letter = deliveries.after_try(operation, delivery, self._ledger.now(), answer)
            await self._table.update(replace(tried, revision=delivery.revision + 1), letter)
        finally:
            self._free(delivery)

    async def _send(self, operation: Operation, delivery: Delivery) -> deliveries.Answer:
        callback = delivery.callback
        try:
            headers, body = await self._request(operation, delivery)
            reply = await self._outbound.post(
                callback.url, headers, body, to_temporal=callback.reader.temporal
            )
        except NotAllowed as error:
            return deliveries.Answer(str(error), final=True)
        except (Unreachable, HandlerError, SetupError) as error:
            return deliveries.Answer(str(error))
        return deliveries.Answer.of_status(reply.status, reply.retry_after)

    async def _request(
        self, operation: Operation, delivery: Delivery
    ) -> tuple[dict[str, str], bytes]:
        reader = delivery.callback.reader
        if delivery.undeliverable is not None:
            told = tell_undeliverable(operation, reader, delivery.undeliverable)
        else:
            target = await self._targets.behind(operation)
            told = await tell(self._ledger, target, operation, reader)
        started, closed = operation.created_at, operation.closed_at or operation.created_at
        message_id = f"msg_{operation.id:x}_{delivery.position}"
        headers = {
            **delivery.callback.headers,
            **completion_headers(operation.token, told.state, started, closed),
            **self._signer.headers(message_id, self._ledger.now() // 1000, told.content.data),
        }
        if told.content.type is not None:
            headers["Content-Type"] = told.content.type
        if operation.links and delivery.undeliverable is None:
            headers["Nexus-Link"] = format_links(operation.links)
        return headers, told.content.data

    def _changed(self, change: Change) -> None:
        if change.deliveries:
            self.wake.set()
