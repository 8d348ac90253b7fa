"""Callbacks and errands: at least once, and with no destination able to hold up another."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping

from msgspec.structs import replace

from nexusgw._log import log
from nexusgw._tasks import Outage, Tasks
from nexusgw.ledger import deliveries
from nexusgw.ledger.records import Change, Errand
from nexusgw.operations.callbacks import Callbacks
from nexusgw.operations.ledger import Ledger
from nexusgw.outbound.client import TIMEOUT_SECONDS
from nexusgw.store.outbox import Entry

Errands = Mapping[str, Callable[[bytes], Awaitable[None]]]

_PER_DESTINATION = 32
_AT_ONCE = 1024
_PAGE = 64
_CLAIM_MS = (TIMEOUT_SECONDS + 2) * 1000  # A sender that dies is replaced after this long.


class Outbox:
    def __init__(self, ledger: Ledger, callbacks: Callbacks, errands: Errands) -> None:
        self._ledger = ledger
        self._table = ledger.store.outbox
        self._callbacks = callbacks
        self._errands = errands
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
            if isinstance(entry, Errand):
                tried, letter = await self._run(entry), None
            else:
                tried, letter = await self._callbacks.try_once(entry)
            await self._table.update(replace(tried, revision=entry.revision + 1), letter)
        finally:
            self._free(entry)

    async def _run(self, errand: Errand) -> Errand:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await self._errands[errand.kind](errand.body)
        except Exception as error:
            if not isinstance(error, Outage):
                log.warning(
                    "An errand of kind %s failed, and will run again: %r", errand.kind, error
                )
            return deliveries.after_failed_errand(errand, self._ledger.now())
        return replace(errand, due_at=None)

    def _changed(self, change: Change) -> None:
        if change.deliveries:
            self.wake.set()
