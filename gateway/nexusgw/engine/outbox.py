"""Sending what is in the outbox: at least once, and with no destination holding up another."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping

from msgspec.structs import replace

from nexusgw.base.log import log
from nexusgw.base.loops import note_progress
from nexusgw.base.tasks import Outage, Tasks
from nexusgw.engine.callbacks import Callbacks
from nexusgw.ledger import deliveries, outcomes
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Delivery, Message, Operation
from nexusgw.ledger.tables.dead_letters import Letter
from nexusgw.ledger.tables.outbox import Entry, insertion
from nexusgw.outbound.client import TIMEOUT_SECONDS

MessageHandlers = Mapping[str, Callable[[bytes], Awaitable[None]]]
"""By the kind of message. Each is given its body."""

_PER_DESTINATION = 32
_AT_ONCE = 1024
_PAGE = 64
_CLAIM_MS = (TIMEOUT_SECONDS + 2) * 1000  # A sender that dies is replaced after this long.


class Outbox:
    def __init__(
        self, ledger: Ledger, callbacks: Callbacks, message_handlers: MessageHandlers
    ) -> None:
        self._ledger = ledger
        self._table = ledger.outbox
        self._callbacks = callbacks
        self._message_handlers = message_handlers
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
            note_progress()
        self._behind = len(self.tasks) >= _AT_ONCE or _PER_DESTINATION in self._sending.values()

    async def send_again(self, operation: Operation, position: int, letter: Letter) -> bool:
        """Queue a callback that was given up. Whoever deletes its dead letter sends it."""
        again = outcomes.redelivery(operation, self._ledger.now(), position, letter.record.failures)
        queued = await self._ledger.dead_letters.delete(letter, [insertion(again)])
        self.wake.set()
        return queued

    async def repeat(self, operation: Operation, position: int, queued_at: int) -> bool:
        """Queue a finished callback once more, unless it has been queued since `queued_at`."""
        # Letters first: if a repeat has taken the letter, its delivery is then seen as well.
        letters = await self._ledger.dead_letters.about(operation.id)
        sent = [d for d in await self._table.of(operation.id) if d.position == position]
        if not sent or (last := sent[-1]).state == "pending" or last.created_at != queued_at:
            return False
        for letter in letters:
            if letter.record.callback == last.callback:
                return await self.send_again(operation, position, letter)
        again = outcomes.redelivery(operation, self._ledger.now(), position)
        queued = await self._table.add_after(last, again)
        self.wake.set()
        return queued

    async def send_now(self, owed: Iterable[Delivery], seen_at: int) -> int:
        """End the pause of those that have not been tried since `seen_at`, and say how many.

        One that is due within a claim's time is left alone: it may be on its way this moment.
        """
        now = self._ledger.now()
        updates = [
            self._table.update(replace(delivery, revision=delivery.revision + 1, due_at=now))
            for delivery in owed
            if (delivery.due_at or 0) > now + _CLAIM_MS
            and all(answer.at <= seen_at for answer in delivery.answers)
        ]
        sent = sum(await asyncio.gather(*updates))
        self.wake.set()
        return sent

    async def send_now_to(self, destination: str, seen_at: int) -> int:
        sent, after = 0, ""
        while owed := await self._table.owed(destination, after, _AT_ONCE):
            sent, after = sent + await self.send_now(owed, seen_at), owed[-1].ref
        return sent

    def _reserve(self, entry: Entry) -> bool:
        has_room = self._sending[entry.destination] < _PER_DESTINATION
        self._sending[entry.destination] += has_room
        return has_room

    def _free(self, entry: Entry) -> None:
        self._sending -= Counter([entry.destination])
        if self._behind:
            self.wake.set()

    async def _claim(self, entry: Entry) -> None:
        due_at = self._ledger.now() + _CLAIM_MS
        claimed = replace(entry, revision=entry.revision + 1, due_at=due_at)
        won = False
        try:
            won = await self._table.update(claimed)
        finally:
            if won:
                self.tasks.spawn(self._deliver(claimed))
            else:
                self._free(entry)

    async def _deliver(self, entry: Entry) -> None:
        try:
            tried: Entry
            if isinstance(entry, Message):
                tried, letter = await self._handle(entry), None
            else:
                tried, letter = await self._callbacks.try_once(entry)
            await self._table.update(replace(tried, revision=entry.revision + 1), letter)
            if tried.due_at is not None and tried.due_at <= self._ledger.now():
                self.wake.set()
        finally:
            self._free(entry)

    async def _handle(self, message: Message) -> Message:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await self._message_handlers[message.kind](message.body)
        except Exception as error:
            if not isinstance(error, Outage):
                log.warning(
                    "A message of kind %s failed, and will run again: %r", message.kind, error
                )
            return deliveries.after_failed_message(message, self._ledger.now())
        return replace(message, due_at=None)

    def _changed(self, change: Change) -> None:
        if change.deliveries:
            self.wake.set()
