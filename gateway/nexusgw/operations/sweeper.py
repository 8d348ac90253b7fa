"""The ledger's timers: deadlines, takeovers, retries, cancels and retention."""

import asyncio

from nexusgw._tasks import Tasks
from nexusgw.ledger import rules, schedule
from nexusgw.ledger.records import Change, Operation
from nexusgw.operations.attempts import Attempts
from nexusgw.operations.cancels import Cancels
from nexusgw.operations.ledger import Ledger
from nexusgw.targets.targets import Targets

_PAGE = 200
_CANCELS_AT_ONCE = 100
_PURGE_PAGE = 500  # Small enough that the commits of live calls slip in between.


class Sweeper:
    def __init__(
        self, ledger: Ledger, targets: Targets, attempts: Attempts, cancels: Cancels, in_flight: int
    ) -> None:
        self._ledger = ledger
        self._targets = targets
        self._attempts = attempts
        self._cancels = cancels
        self._in_flight = in_flight
        self.tasks = Tasks()
        self.wake = asyncio.Event()
        ledger.listeners.append(self._changed)

    async def sweep(self) -> None:
        """Attend to every operation with a timer that has run out."""
        now, after = self._ledger.now(), None
        while due := await self._ledger.store.operations.due(now, after, _PAGE):
            await asyncio.gather(*map(self._attend, due))
            if len(due) < _PAGE:
                return
            after = due[-1]

    async def purge(self) -> None:
        """Delete what has passed out of retention."""
        operations = self._ledger.store.operations
        while await operations.purge(self._ledger.now(), _PURGE_PAGE) == _PURGE_PAGE:
            await asyncio.sleep(0)

    async def _attend(self, operation: Operation) -> None:
        operation = await self._ledger.change(operation, rules.expire)
        target = await self._targets.behind(operation)
        if not target.hosts(operation.route) or self._attempts.stopping:
            return
        takeover_at = schedule.takeover_at(operation)
        if takeover_at is not None and takeover_at <= self._ledger.now():
            if self._attempts.may_claim(operation) and len(self._attempts) < self._in_flight:
                await self._attempts.claim(operation, target)
        elif len(self.tasks) < _CANCELS_AT_ONCE and (
            trying := await self._ledger.try_change(operation, rules.try_cancel)
        ):
            self.tasks.spawn(self._cancels.deliver(trying, target))

    def _changed(self, change: Change) -> None:
        cancel = change.operation.cancel
        if cancel is not None and cancel.tries == 0:
            self.wake.set()
