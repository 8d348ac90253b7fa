"""Asking targets about open operations, so that a lost completion only delays an outcome."""

import asyncio
from functools import partial

from nexusrpc import HandlerError

from nexusgw.base.log import log, log_fault
from nexusgw.base.loops import note_progress
from nexusgw.base.settings import Settings
from nexusgw.ledger import look_ups, rules
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Operation
from nexusgw.protocol.errors import OutcomeUnknown, Overloaded, ShutOut
from nexusgw.targets.target import WorkNotFound
from nexusgw.targets.targets import Targets

_CURSOR = "reconciler"
_AT_ONCE = 16
# An outage here opens Temporal's breaker, which holds completions for a minute after.
_EAGER_SECONDS = 90
_EAGER_PAUSE_SECONDS = 5


class Reconciler:
    """A round asks about each open workflow once. Replicas share it, a page at a time."""

    def __init__(self, ledger: Ledger, targets: Targets, settings: Settings) -> None:
        self._ledger = ledger
        self._targets = targets
        self._settings = settings

    def pause(self) -> float:
        interval = self._settings.reconcile_interval
        eager = self._settings.inbox and self._ledger.database.steady_for() < _EAGER_SECONDS
        return min(_EAGER_PAUSE_SECONDS, interval) if eager else interval

    async def reconcile_if_due(self) -> None:
        """Join a round that is under way, or begin one if no replica has just ended one."""
        cursor = await self._ledger.cursors.get(_CURSOR)
        if cursor.position or self._ledger.now() - cursor.moved_at >= self.pause() * 1000:
            await self.reconcile()

    async def reconcile(self) -> None:
        """The cursor is the last ID that a replica has taken, and 0 between rounds."""
        cursors, unanswered = self._ledger.cursors, 0
        cursor = await cursors.get(_CURSOR)
        while True:
            page, last = await self._ledger.operations.awaiting_after(cursor.position, _AT_ONCE)
            if last != cursor.position and await cursors.move(cursor, last):
                unanswered += (await asyncio.gather(*map(self.ask, page))).count(False)
            if not (cursor := await cursors.get(_CURSOR)).position:
                break
            note_progress()
        if unanswered:
            log.warning("The targets of %d open operations could not be asked", unanswered)

    async def ask(self, operation: Operation) -> bool:
        """False if its target could not be asked."""
        try:
            target = await self._targets.behind(operation)
            outcome = await target.look_up(operation)
        except ShutOut:
            # Not just any outage: a short one must not end a long workflow's operation.
            await self._ledger.change(operation, rules.expire_unreachable)
            return False
        except Overloaded as busy:
            put_off = partial(look_ups.put_off_look_up, seconds=busy.retry_after)
            await self._ledger.change(operation, put_off)
            return False
        except WorkNotFound as error:
            assert operation.look_up is not None
            miss = partial(look_ups.miss_look_up, number=operation.look_up.tries, reason=str(error))
            await self._ledger.change(operation, miss)
            return True
        except HandlerError:
            return False
        except OutcomeUnknown as error:
            reason = str(error)
            await self._ledger.change(operation, lambda op, now: rules.lose_track(op, now, reason))
            return True
        except Exception as error:  # It would end every pass here, before the newer operations.
            log_fault("A target failed to look up an outcome", error)
            return False
        if outcome is not None:
            await self._ledger.change(operation, lambda op, now: rules.complete(op, now, outcome))
        return True
