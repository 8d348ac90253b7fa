"""Asking targets about open operations, so that a lost completion only delays an outcome."""

import asyncio

from nexusrpc import HandlerError

from nexusgw.base.log import log, log_fault
from nexusgw.ledger import rules
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Operation
from nexusgw.protocol.errors import OutcomeUnknown, ShutOut
from nexusgw.targets.targets import Targets

_AT_ONCE = 16
# An outage here opens Temporal's breaker, which holds completions for a minute after.
_EAGER_SECONDS = 90
_EAGER_PAUSE_SECONDS = 5


class Reconciler:
    def __init__(self, ledger: Ledger, targets: Targets, interval: float) -> None:
        self._ledger = ledger
        self._targets = targets
        self._interval = interval

    def pause(self) -> float:
        eager = self._ledger.database.steady_for() < _EAGER_SECONDS
        return min(_EAGER_PAUSE_SECONDS, self._interval) if eager else self._interval

    async def reconcile(self) -> None:
        unanswered = 0
        async for page in self._ledger.operations.awaiting_workflows(_AT_ONCE):
            unanswered += (await asyncio.gather(*map(self._ask, page))).count(False)
        if unanswered:
            log.warning("The targets of %d open operations could not be asked", unanswered)

    async def _ask(self, operation: Operation) -> bool:
        try:
            target = await self._targets.behind(operation)
            outcome = await target.look_up(operation)
        except ShutOut:
            # Not just any outage: a short one must not end a long workflow's operation.
            await self._ledger.change(operation, rules.expire_unreachable)
            return False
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
