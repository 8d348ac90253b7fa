"""The ledger's timers: deadlines, delays, takeovers, retries, cancels, look-ups and retention."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from nexusgw.base.loops import note_progress
from nexusgw.base.shares import Shares
from nexusgw.base.tasks import Tasks, each
from nexusgw.engine.attempts import Attempts
from nexusgw.engine.cancels import Cancels
from nexusgw.engine.lines import Lines
from nexusgw.engine.reconciler import Reconciler
from nexusgw.ledger import cancels, look_ups, phases, rules, turns
from nexusgw.ledger.ledger import Ledger, Rule
from nexusgw.ledger.phases import Step
from nexusgw.ledger.records import Change, Operation
from nexusgw.targets.targets import Targets

_PAGE = 200
_CANCELS_AT_ONCE = 100
_LOOK_UPS_AT_ONCE = 200
_PURGE_PAGE = 500


class Sweeper:
    def __init__(
        self,
        ledger: Ledger,
        targets: Targets,
        attempts: Attempts,
        lines: Lines,
        reconciler: Reconciler,
    ) -> None:
        self._ledger = ledger
        self._targets = targets
        self._attempts = attempts
        self._lines = lines
        self._cancels = Cancels(ledger)
        self._cancel_places = Shares(_CANCELS_AT_ONCE)
        self._reconciler = reconciler
        self._look_up_places = Shares(_LOOK_UPS_AT_ONCE)
        self.tasks = Tasks()
        self.wake = asyncio.Event()
        ledger.listeners.append(self._changed)

    async def sweep(self) -> None:
        """Attend to every operation with a timer that has run out."""
        async for due in self._ledger.operations.due(self._ledger.now(), _PAGE):
            await each(self._attend, due)
            note_progress()

    async def purge(self) -> None:
        """Delete what has passed out of retention."""
        now = await self._ledger.retention_clock.now()
        while await self._ledger.operations.purge(now, _PURGE_PAGE):
            note_progress()

    async def _attend(self, operation: Operation) -> None:
        operation = await self._ledger.change(operation, rules.expire)
        operation = await self._ledger.change(operation, turns.advance)
        target = await self._targets.behind(operation)
        if not target.hosts(operation.route) or self._attempts.stopping:
            return
        match phases.next_step(operation, self._ledger.now()):
            case Step.ATTEMPT if self._attempts.places.has_room(operation.caller):
                if self._attempts.may_claim(operation):
                    await self._lines.next_attempt(operation, target)
            case Step.PASS_CANCEL:
                deliver = partial(self._cancels.deliver, target=target)
                await self._begin(operation, self._cancel_places, cancels.try_cancel, deliver)
            case Step.LOOK_UP:
                ask = self._reconciler.ask
                await self._begin(operation, self._look_up_places, look_ups.try_look_up, ask)

    async def _begin(
        self,
        operation: Operation,
        places: Shares,
        rule: Rule,
        request: Callable[[Operation], Coroutine[Any, Any, object]],
    ) -> None:
        """Make a request to the target, if there is a place and this replica commits the try."""
        caller = operation.caller
        if not places.has_room(caller):
            return
        places.take(caller)
        try:
            if trying := await self._ledger.try_change(operation, rule):
                places.take(caller)
                task = self.tasks.spawn(request(trying))
                task.add_done_callback(lambda _: places.give_back(caller))
        finally:
            places.give_back(caller)

    def _changed(self, change: Change) -> None:
        cancel = change.operation.cancel
        if cancel is not None and cancel.tries == 0:
            self.wake.set()
