"""Holding a caller until there is something to answer with: the outcome, or the token."""

from contextlib import nullcontext, suppress
from time import monotonic

from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.engine.admission import require_place
from nexusgw.engine.attempt import Attempt, Prepared
from nexusgw.engine.attempts import Attempts
from nexusgw.engine.intake import Claim
from nexusgw.engine.lines import Lines
from nexusgw.engine.memory import FREE_BYTES, Memory
from nexusgw.engine.presence import Presence
from nexusgw.ledger import phases, rules, turns
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Input, Operation, Phase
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
        lines: Lines,
        memory: Memory,
        target: Target,
        request: StartRequest,
        presence: Presence,
    ) -> None:
        self._ledger = ledger
        self._attempts = attempts
        self._lines = lines
        self._memory = memory
        self._target = target
        self._request = request
        self._presence = presence
        self._began = monotonic()
        self._must_leave = False
        """The process cannot hold it while its operation waits, which is no reason to refuse it."""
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
        prepared, lined_up = claim.prepared, claim.prepared is not None
        while True:
            if phases.owes_token(operation):
                return await self._accept(operation)
            if operation.outcome is not None:
                self.replayed = attempt is None and not lined_up
                return operation
            if operation.error and not operation.has_waited:
                pause = phases.pause_left(operation, self._ledger.now())
                if pause and self._request.takes_token:  # The gateway retries, when it is over.
                    return await self._accept(operation)
                if pause or waited or lined_up:
                    operation = await self._refuse(operation, pause)
                    continue
            if attempt is not None and attempt.settled.is_set():
                attempt = None
            if attempt is None and self._may_retry(operation):
                before, attempt = operation, await self._next_attempt(operation, claim.decoded)
                operation = attempt.operation if attempt else await self._ledger.reload(operation)
                lined_up = lined_up or turns.has_joined_since(before, operation)
            elif (left := self._seconds_left(operation)) > 0:
                wait = attempt.wait(left) if attempt else self._watch(operation, left, prepared)
                if news := await self._presence.unless_gone(wait):
                    operation, waited, prepared = news, True, None
                    attempt = attempt or (self._attempts.running(news) if lined_up else None)
            elif self._request.takes_token:
                return await self._accept(operation)
            else:
                if attempt or lined_up:  # A duplicate's leaving says nothing of the first caller.
                    why = "It hung up" if self._presence.gone else "It got a 408"
                    self._ledger.history.note_unheard(operation, f"{why} before the outcome.")
                raise StillRunning(operation.token, waiting=operation.phase is Phase.WAITING)

    async def _refuse(self, operation: Operation, pause: int) -> Operation:
        """Raise its retryable error, unless the gateway turns out to have taken its retries on."""
        operation = await self._ledger.change(operation, turns.step_out)
        if operation.error is None or operation.has_waited or phases.owes_token(operation):
            return operation
        raise Refusal(Failure.FromString(operation.error), retry_after=pause / 1000)

    def _may_retry(self, operation: Operation) -> bool:
        return not operation.has_waited and self._attempts.may_claim(operation)

    def _seconds_left(self, operation: Operation) -> float:
        if self._presence.gone or self._must_leave or self._is_stranded(operation):
            return 0
        if not self._request.takes_token:
            return self._request.request_timeout - self._elapsed()
        starts = operation.workflow is not None or self._target.starts_workflow(operation.route)
        return self._request.hold(starts_workflow=starts) - self._elapsed()

    def _is_stranded(self, operation: Operation) -> bool:
        """A process that is stopping begins no attempt, and holds nobody for one."""
        return self._attempts.stopping and operation.turn is not None and operation.lease is None

    async def _next_attempt(self, operation: Operation, decoded: Payload) -> Attempt | None:
        if not self._target.hosts(operation.route):
            raise unavailable("This replica does not host the operation. Try again.")
        require_place(self._attempts.places, operation.caller)
        value = await self._target.prepare(operation.route, decoded, operation.caller)
        require_place(self._attempts.places, operation.caller)  # Others may have come since.
        return await self._lines.next_attempt(operation, self._target, Prepared(self.input, value))

    async def _watch(self, seen: Operation, seconds: float, prepared: Prepared | None) -> Operation:
        """Wait for news of its turn, or of somebody else's attempt."""
        try:
            self._memory.hold_waiter(seen.caller)
        except Overloaded:
            if seen.turn is None:
                raise
            self._must_leave = True
            return seen

        def has_news(op: Operation) -> bool:
            return op.revision > seen.revision or self._may_retry(op) or self._is_stranded(op)

        ahead = self._lines.known_ahead(seen) if prepared else 0
        # An attempt reads a larger input for itself, and so has it counted against the budget.
        is_small = prepared is not None and len(prepared.input.payload) <= FREE_BYTES
        with self._lines.at_hand(seen, prepared) if prepared and is_small else nullcontext():
            return await self._ledger.wait(
                seen, seconds, has_news, just_written=bool(prepared), ahead=ahead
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
