"""Finding the operation that has a call's request ID, or else creating it."""

import asyncio
from collections.abc import Awaitable

from msgspec import Struct
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.base.offload import offload
from nexusgw.engine.admission import Admission, require_place
from nexusgw.engine.attempt import Attempt, Prepared
from nexusgw.engine.attempts import Attempts
from nexusgw.engine.memory import Memory
from nexusgw.ledger.creation import Submission, create
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Operation
from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.protocol.errors import Overloaded, RequestIdReused
from nexusgw.targets.target import Target
from nexusgw.telemetry import tracing


class Claim(Struct, frozen=True):
    """What came of claiming a request ID."""

    operation: Operation
    attempt: Attempt | None
    """The first attempt, if the operation is new."""
    decoded: Payload
    """The input, after the app's codec."""


class Intake:
    def __init__(
        self, ledger: Ledger, attempts: Attempts, admission: Admission, memory: Memory
    ) -> None:
        self._ledger = ledger
        self._operations = ledger.operations
        self._attempts = attempts
        self._admission = admission
        self._memory = memory
        self._opening: dict[bytes, list[asyncio.Event]] = {}
        """Keys whose first call is on its way in. A duplicate waits, and is never limited."""

    async def claim(
        self, submission: Submission, payload: Payload, target: Target, *, may_exist: bool
    ) -> Claim:
        """For a caller who waits. A request ID that the gateway made up cannot exist yet."""
        route, key = submission.route, submission.key()
        found = await self._operations.by_key(key) if may_exist else None
        if found is None:
            await target.check(route)
        decoded = await target.codec(route).decode(payload)
        self._memory.hold_value(submission.caller, decoded)
        while found is None:
            if attempt := await self._open(submission, key, decoded, target):
                return Claim(attempt.operation, attempt, decoded)
            found = await self._operations.by_key(key)
        tracing.link_to(found)
        if found.fingerprint != await _fingerprint(submission, decoded):
            raise RequestIdReused(submission.request_id)
        return Claim(found, None, decoded)

    async def accept(self, submission: Submission, target: Target) -> Operation:
        """For a call that nobody waits on. A repeat finds the first, whatever its input."""
        route, key = submission.route, submission.key()
        while (found := await self._operations.by_key(key)) is None:
            await target.check(route)
            decoded = await target.codec(route).decode(Payload.FromString(submission.input.payload))
            await target.prepare(route, decoded, submission.caller)
            digest = await _fingerprint(submission, decoded)
            change = create(submission, key, digest, self._ledger.now(), None)
            if await self._operations.insert(change):
                return change.operation
        return found

    async def receive(self, submission: Submission, decoded: Payload, target: Target) -> bool:
        """For an event, which is kept even if it is invalid or there is no room to run it now.

        False for a repeat, whatever its input.
        """
        key = submission.key()
        while await self._operations.by_key(key) is None:
            await target.check(submission.route)
            self._memory.hold_value(submission.caller, decoded)
            try:
                if await self._open(submission, key, decoded, target):
                    return True
            except HandlerError:  # The sweeper begins it, and what is wrong becomes its outcome.
                digest = await _fingerprint(submission, decoded)
                change = create(submission, key, digest, self._ledger.now(), None)
                if await self._operations.insert(change):
                    return True
        return False

    async def _open(
        self, submission: Submission, key: bytes, decoded: Payload, target: Target
    ) -> Attempt | None:
        """None if somebody else has the key. No input is read before its call is admitted."""
        if key in self._opening:
            self._opening[key].append(opened := asyncio.Event())
            await opened.wait()
            return None
        try:
            self._admission.admit(submission.caller)
        except Overloaded:
            if await self._operations.by_key(key) or key in self._opening:
                return None
            raise
        attempt, self._opening[key] = None, []
        try:
            digest = await _fingerprint(submission, decoded)
            value = await target.prepare(submission.route, decoded, submission.caller)
            require_place(self._attempts.places, submission.caller)  # Others may have come since.
            change = create(submission, key, digest, self._ledger.now(), self._attempts.new_lease())
            attempt = await self._attempts.open(change, target, Prepared(submission.input, value))
        finally:
            for opened in self._opening.pop(key):
                opened.set()
            if attempt is None:
                self._admission.refund(submission.caller)
        return attempt


def _fingerprint(submission: Submission, decoded: Payload) -> Awaitable[bytes]:
    return offload(submission.caller, len(decoded.data), lambda: fingerprint(decoded))
