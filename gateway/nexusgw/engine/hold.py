"""Holding a caller until there is something to answer with: the outcome, or the token."""

from contextlib import suppress
from time import monotonic

from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.engine.admission import require_place
from nexusgw.engine.attempt import Attempt, Prepared
from nexusgw.engine.attempts import Attempts
from nexusgw.engine.intake import Claim
from nexusgw.engine.memory import Memory
from nexusgw.engine.presence import Presence
from nexusgw.ledger import phases, rules
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Input, Operation
from nexusgw.protocol.callbacks import Callback
from nexusgw.protocol.errors import Overloaded, StillRunning, unavailable
from nexusgw.protocol.failures import Refusal
from nexusgw.protocol.start import StartRequest
from nexusgw.targets.target import Target


class Hold:
    """One start request, from its arrival until it can be answered."""

    def __init__(
        self,
        ledger: Ledger,
        attempts: Attempts,
        memory: Memory,
        target: Target,
        request: StartRequest,
        presence: Presence,
    ) -> None:
        self._ledger = ledger
        self._attempts = attempts
        self._memory = memory
        self._target = target
        self._request = request
        self._presence = presence
        self._began = monotonic()
        self.input = Input(request.payload.SerializeToString(), request.headers, request.links)
        self.accepted = False
        """The caller is to be given the token, and not the outcome."""
        self.replayed = False
        """The outcome came of another request's attempt."""

    async def until_answerable(self, claim: Claim) -> Operation:
        """Wait for the running attempt, here or on any replica, or begin the next one."""
        operation, attempt, waited = claim.operation, claim.attempt, False
        if operation.outcome is not None:
            self.replayed = True
            return operation
        while True:
            if phases.owes_token(operation):
                return await self._accept(operation)
            if operation.outcome is not None:
                self.replayed = attempt is None
                return operation
            if operation.error and (pause := phases.pause_left(operation, self._ledger.now())):
                if self._request.takes_token:  # The gateway retries, when the target is ready.
                    return await self._accept(operation)
                raise Refusal(Failure.FromString(operation.error), retry_after=pause / 1000)
            if waited and operation.error is not None:
                raise Refusal(Failure.FromString(operation.error))
            if attempt is not None and attempt.settled.is_set():
                attempt = None
            if attempt is None and self._attempts.may_claim(operation):
                attempt = await self._next_attempt(operation, claim.decoded)
                operation = attempt.operation if attempt else await self._ledger.reload(operation)
            elif (left := self._seconds_left(operation)) > 0:
                wait = attempt.wait(left) if attempt else self._watch(operation, left)
                if news := await self._presence.unless_gone(wait):
                    operation, waited = news, True
            elif self._request.takes_token:
                return await self._accept(operation)
            else:
                raise StillRunning(operation.token)

    def _seconds_left(self, operation: Operation) -> float:
        if self._presence.gone:
            return 0
        if not self._request.takes_token:
            return self._request.request_timeout - self._elapsed()
        starts = operation.workflow is not None or self._target.starts_workflow(operation.route)
        return self._request.hold(starts_workflow=starts) - self._elapsed()

    async def _next_attempt(self, operation: Operation, decoded: Payload) -> Attempt | None:
        if not self._target.hosts(operation.route):
            raise unavailable("This replica does not host the operation. Try again.")
        require_place(self._attempts.places, operation.caller)
        value = await self._target.prepare(operation.route, decoded, operation.caller)
        require_place(self._attempts.places, operation.caller)  # Others may have come since.
        return await self._attempts.claim(operation, self._target, Prepared(self.input, value))

    async def _watch(self, seen: Operation, seconds: float) -> Operation:
        """Wait for news of somebody else's attempt."""
        self._memory.hold_waiter(seen.caller)
        may_claim = self._attempts.may_claim
        return await self._ledger.wait(
            seen, seconds, lambda op: op.revision > seen.revision or may_claim(op)
        )

    async def _accept(self, operation: Operation) -> Operation:
        request = self._request
        timeout = request.operation_timeout
        waits = request.wait > self._elapsed()
        # The callback is left out while the caller waits: an inline outcome is not sent twice.
        operation = await self._promise(operation, None if waits else request.callback, timeout)
        if waits:
            promised = monotonic()
            seconds = request.wait - self._elapsed()
            with suppress(Overloaded):  # To wait is only a preference.
                self._memory.hold_waiter(operation.caller)
                wait = self._ledger.wait(operation, seconds, lambda op: op.outcome)
                operation = await self._presence.unless_gone(wait) or operation
            if operation.outcome is not None:
                return operation
            left = timeout and max(timeout - (monotonic() - promised), 0)
            operation = await self._promise(operation, request.callback, left)
        self.accepted = operation.accepted_at is not None
        return operation

    async def _promise(
        self, operation: Operation, callback: Callback | None, timeout: float | None
    ) -> Operation:
        timeout_ms = None if timeout is None else round(timeout * 1000)

        def rule(op: Operation, now: int) -> Change | None:
            if op.outcome is not None and not op.asynchronous and op.accepted_at is None:
                return None  # The handler answered just now, and nobody has been given the token.
            return rules.accept(op, now, self.input, callback, timeout_ms)

        return await self._ledger.change(operation, rule)

    def _elapsed(self) -> float:
        return monotonic() - self._began
