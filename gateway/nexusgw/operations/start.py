"""A start request: find the operation under its key or claim the key, then see the caller off."""

import asyncio
import uuid
from dataclasses import dataclass, field
from time import monotonic

from msgspec import Struct
from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw._caller import Caller
from nexusgw._tasks import in_step
from nexusgw.ledger import identifiers, rules
from nexusgw.ledger.records import Change, Input, Operation, Phase, Route, Terms
from nexusgw.operations.admission import Admission
from nexusgw.operations.attempt import Attempt, Prepared
from nexusgw.operations.attempts import Attempts
from nexusgw.operations.ledger import Ledger
from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.protocol.callbacks import Callback
from nexusgw.protocol.errors import Overloaded, StillRunning, quoted, unavailable
from nexusgw.protocol.failures import Refusal
from nexusgw.protocol.links import linked_run
from nexusgw.protocol.start import StartRequest
from nexusgw.targets.target import Target
from nexusgw.telemetry import tracing


class KeyReused(HandlerError):
    """The gateway's own conflict, as opposed to one that a handler raises."""

    def __init__(self, request_id: str) -> None:
        super().__init__(
            f"Request ID {quoted(request_id)} was already used with a different input. "
            "Send the same input, or a new request ID.",
            type=HandlerErrorType.CONFLICT,
        )


class Reply(Struct, frozen=True):
    operation: Operation
    inline: bool
    """The outcome itself, and not a 201."""
    replayed: bool = False


@dataclass(frozen=True, slots=True)
class Starts:
    """What all start requests in a process share."""

    ledger: Ledger
    attempts: Attempts
    admission: Admission
    opening: dict[bytes, list[asyncio.Event]] = field(default_factory=dict)
    """Keys whose first commit is under way. A duplicate waits for it, so it is never limited."""


class Start:
    def __init__(
        self, shared: Starts, target: Target, route: Route, caller: Caller, request: StartRequest
    ) -> None:
        self._shared = shared
        self._ledger = shared.ledger
        self._target = target
        self._route = route
        self._caller = caller
        self._request = request
        self._input = Input(request.payload.SerializeToString(), request.headers, request.links)
        self._began = monotonic()

    async def run(self, terms: Terms) -> Reply:
        given = self._request.request_id if terms.idempotency != "off" else None
        request_id = given or str(uuid.uuid4())
        tracing.serving(self._route, request_id)
        key = identifiers.idempotency_key(self._route, self._caller, request_id)
        found = await self._ledger.store.operations.by_key(key) if given else None
        if found is None:
            await self._target.check(self._route)
        decoded = await self._target.codec(self._route).decode(self._request.payload)
        digest = fingerprint(decoded)

        while found is None:
            prepared = await self._prepare(decoded)
            await in_step()
            if attempt := await self._open(key, request_id, digest, terms, prepared):
                return await self._see_off(attempt.operation, attempt, decoded)
            found = await self._ledger.store.operations.by_key(key)

        tracing.link_to(found)
        if found.fingerprint != digest:
            raise KeyReused(request_id)
        if found.outcome is not None:
            return Reply(found, inline=True, replayed=True)
        return await self._see_off(found, None, decoded)

    async def _open(
        self, key: bytes, request_id: str, digest: bytes, terms: Terms, prepared: Prepared
    ) -> Attempt | None:
        """None if somebody else has the key."""
        shared = self._shared
        if key in shared.opening:
            shared.opening[key].append(opened := asyncio.Event())
            await opened.wait()
            return None
        try:
            shared.admission.admit(self._caller)
        except Overloaded:
            if await self._ledger.store.operations.by_key(key) or key in shared.opening:
                return None
            raise
        now, at_most_once = self._ledger.now(), terms.idempotency == "at_most_once"
        operation_id = identifiers.new_id(now)
        token, inbox = identifiers.new_secrets(operation_id)
        operation = Operation(
            id=operation_id,
            key=key,
            token=token,
            inbox=inbox,
            route=self._route,
            caller=self._caller,
            request_id=request_id,
            fingerprint=digest,
            terms=terms,
            created_at=now,
            form=None if self._request.reader.temporal else self._request.reader.form,
            origin=linked_run(self._request.links),
            trace=tracing.headers() or None,
            has_input=at_most_once,
            lease=shared.attempts.new_lease(),
        )
        change = Change(operation, input=self._input if at_most_once else None)
        shared.opening[key] = []
        try:
            attempt = await shared.attempts.open(change, self._target, prepared)
        finally:
            for opened in shared.opening.pop(key):
                opened.set()
        if attempt is None:
            shared.admission.refund(self._caller)
        return attempt

    async def _see_off(
        self, operation: Operation, attempt: Attempt | None, decoded: Payload
    ) -> Reply:
        """Hold the caller while an attempt runs, here or on any replica, or begin the next one."""
        waited = False
        while True:
            if operation.asynchronous or (operation.accepted_at and not operation.outcome):
                return await self._accept(operation)
            if operation.outcome is not None:
                return Reply(operation, inline=True, replayed=attempt is None)
            if waited and operation.error is not None:
                raise Refusal(Failure.FromString(operation.error))
            if attempt is not None and attempt.settled.is_set():
                attempt = None
            if attempt is None and self._shared.attempts.may_claim(operation):
                attempt = await self._claim(operation, decoded)
                operation = attempt.operation if attempt else await self._ledger.reload(operation)
                continue
            if (left := self._hold_left(operation)) > 0:
                operation = await (attempt.wait(left) if attempt else self._follow(operation, left))
                waited = True
            elif self._request.callback is not None:
                return await self._accept(operation)
            else:
                raise StillRunning(operation.token)

    def _hold_left(self, operation: Operation) -> float:
        if self._request.callback is None:
            return self._request.request_timeout - self._elapsed()
        starts = operation.workflow is not None or self._target.starts_workflow(self._route)
        return self._request.hold(starts_workflow=starts) - self._elapsed()

    async def _claim(self, operation: Operation, decoded: Payload) -> Attempt | None:
        if not self._target.hosts(self._route):
            raise unavailable("This replica does not host the operation. Try again.")
        prepared = await self._prepare(decoded)
        return await self._shared.attempts.claim(operation, self._target, prepared)

    async def _prepare(self, decoded: Payload) -> Prepared:
        return Prepared(self._input, await self._target.prepare(self._route, decoded, self._caller))

    async def _follow(self, seen: Operation, seconds: float) -> Operation:
        """Wait for news of somebody else's attempt."""
        may_claim = self._shared.attempts.may_claim
        return await self._ledger.wait(
            seen, seconds, lambda op: op.revision > seen.revision or may_claim(op)
        )

    async def _accept(self, operation: Operation) -> Reply:
        request = self._request
        timeout = request.operation_timeout
        waits = request.wait > self._elapsed()
        # The callback is left out while the caller waits: an inline outcome is not sent twice.
        operation = await self._promise(operation, None if waits else request.callback, timeout)
        if waits:
            promised = monotonic()
            seconds = request.wait - self._elapsed()
            operation = await self._ledger.wait(operation, seconds, lambda op: op.outcome)
            if operation.outcome is not None:
                return Reply(operation, inline=True)
            left = timeout and max(timeout - (monotonic() - promised), 0)
            operation = await self._promise(operation, request.callback, left)
        return Reply(operation, inline=operation.accepted_at is None)

    async def _promise(
        self, operation: Operation, callback: Callback | None, timeout: float | None
    ) -> Operation:
        timeout_ms = None if timeout is None else round(timeout * 1000)

        def rule(op: Operation, now: int) -> Change | None:
            if op.phase is Phase.CLOSED and not op.asynchronous and op.accepted_at is None:
                return None  # The handler answered just now, and no 201 has been promised.
            return rules.accept(op, now, self._input, callback, timeout_ms)

        return await self._ledger.change(operation, rule)

    def _elapsed(self) -> float:
        return monotonic() - self._began
