"""Learning soon that a workflow has ended, when there is no inbox for Temporal to report to.

A replica watches the newest workflows that it started, each with a long poll. For all the others,
one replica at a time asks Temporal which workflows have ended lately. Whatever both of these miss,
the reconciler finds.
"""

import asyncio
from contextlib import suppress

from nexusrpc import HandlerError

from nexusgw.base.settings import Settings
from nexusgw.base.tasks import Tasks, each
from nexusgw.engine.reconciler import Reconciler
from nexusgw.ledger import phases, rules
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Operation
from nexusgw.protocol.errors import OutcomeUnknown
from nexusgw.targets.targets import Targets
from nexusgw.temporal.workflows import Workflows

_WATCHES = 250  # Temporal limits the long polls of a namespace, to 1,200 by default.
_WATCH_MS = 60_000
_LIST_EVERY_MS = 1500
# Lists overlap, since Temporal's index lags and its clock is not the database's.
_OVERLAP_MS = 10_000
_PAGE = 100


class Endings:
    def __init__(
        self, ledger: Ledger, targets: Targets, reconciler: Reconciler, settings: Settings
    ) -> None:
        self._settings = settings
        self._ledger = ledger
        self._targets = targets
        self._reconciler = reconciler
        self._watches: dict[int, asyncio.Task[None]] = {}
        """By the operation's ID, oldest first."""
        self.tasks = Tasks()
        ledger.listeners.append(self._changed)

    async def list_ended(self) -> None:
        """The cursor is the time up to which every ending has been listed."""
        ledger, now = self._ledger, self._ledger.now()
        if not (namespaces := self._targets.namespaces_without_inbox()):
            return
        oldest, _ = await ledger.operations.awaiting_after(0, 1)
        if not oldest or now - oldest[0].created_at < _LIST_EVERY_MS:
            return
        seen = await ledger.cursors.get("endings")
        if now - seen.moved_at < _LIST_EVERY_MS:
            return
        if (ours := await ledger.cursors.move(seen, seen.position)) is None:
            return
        # After a long silence the reconciler is quicker than a list of all that ended meanwhile.
        since = max(seen.position, now - _WATCH_MS) - _OVERLAP_MS
        await each(lambda listed: self._settle(*listed, since), namespaces)
        await ledger.cursors.move(ours, now)

    async def _settle(self, workflows: Workflows, namespace: str, since: int) -> None:
        ended = sorted(await workflows.ended_since(namespace, since))
        for first in range(0, len(ended), _PAGE):
            found = await self._ledger.operations.awaiting(ended[first : first + _PAGE])
            await each(self._reconciler.ask, (op for op in found if op.id not in self._watches))

    def _changed(self, change: Change) -> None:
        operation = change.operation
        if not phases.awaits_workflow(operation):
            if (watch := self._watches.pop(operation.id, None)) is not None:
                watch.cancel()
        elif self._settings.has_inbox(polled=operation.caller.polled):
            return
        elif operation.id not in self._watches and self._is_recent(operation):
            if len(self._watches) >= _WATCHES:
                self._watches.pop(next(iter(self._watches))).cancel()
            self._watches[operation.id] = self.tasks.spawn(self._watch(operation))

    async def _watch(self, operation: Operation) -> None:
        outcome = None
        try:
            target = await self._targets.behind(operation)
            with suppress(HandlerError, OutcomeUnknown):  # The reconciler judges those.
                while self._is_recent(operation) and not (
                    outcome := await target.wait_for(operation)
                ):
                    await asyncio.sleep(0.5)  # For a paused workflow, Temporal answers at once.
        finally:
            if self._watches.get(operation.id) is asyncio.current_task():
                del self._watches[operation.id]
        if (ending := outcome) is not None:
            await self._ledger.change(operation, lambda op, now: rules.complete(op, now, ending))

    def _is_recent(self, operation: Operation) -> bool:
        workflow = operation.workflow
        return workflow is not None and self._ledger.now() - workflow.intended_at < _WATCH_MS
