"""Finding the operation that has a call's request ID, or else creating it."""

import asyncio
from collections.abc import Awaitable
from contextlib import nullcontext

from msgspec import Struct
from msgspec.structs import replace
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.app.caller import is_webhook
from nexusgw.base.offload import offload
from nexusgw.engine.admission import Admission, require_place
from nexusgw.engine.attempt import Attempt, Prepared
from nexusgw.engine.attempts import Attempts
from nexusgw.engine.max_queued import MaxQueued
from nexusgw.engine.memory import Memory
from nexusgw.ledger.creation import Submission, create, create_refused, create_waiting
from nexusgw.ledger.erasure import refuse_if_erased
from nexusgw.ledger.identifiers import unique_key
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Operation
from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.protocol.errors import Overloaded, RequestIdReused
from nexusgw.protocol.subjects import subject_in
from nexusgw.targets.target import Target
from nexusgw.telemetry import tracing


class Claim(Struct, frozen=True):
    """What came of claiming a request ID."""

    operation: Operation
    attempt: Attempt | None
    """The first attempt, if the operation is new."""
    decoded: Payload
    """The input, after the app's codec."""
    prepared: Prepared | None = None
    """Set if the operation is new, and its first attempt is to begin from its line."""


class Intake:
    def __init__(
        self,
        ledger: Ledger,
        attempts: Attempts,
        admission: Admission,
        max_queued: MaxQueued,
        memory: Memory,
    ) -> None:
        self._ledger = ledger
        self._operations = ledger.operations
        self._attempts = attempts
        self._admission = admission
        self._max_queued = max_queued
        self._memory = memory
        self._opening: dict[bytes, list[asyncio.Event]] = {}
        """Keys whose first call is on its way in. A duplicate waits, and is never limited."""

    async def claim(
        self, submission: Submission, payload: Payload, target: Target, *, may_exist: bool
    ) -> Claim:
        """For a caller who waits. A request ID that the gateway made up cannot exist yet."""
        route, is_off = submission.route, submission.terms.idempotency == "off"
        key = unique_key(submission.request_id) if is_off else submission.key()
        found = await self._operations.by_key(key) if may_exist else None
        if found is None:
            await target.check(route)
        decoded = await target.codec(route).decode(payload)
        self._memory.hold_value(submission.caller, decoded)
        while found is None:
            if claim := await self._open(submission, key, decoded, target):
                return claim
            found = await self._operations.by_key(key)
        tracing.link_to(found)
        refuse_if_erased(found)
        if found.fingerprint != await _fingerprint(submission, decoded):
            raise RequestIdReused(submission.request_id)
        if submission.subjects:
            found = await self._add_subjects(found, submission.subjects)
        return Claim(found, None, decoded)

    async def accept(self, submission: Submission, target: Target) -> Operation:
        """For a call that nobody waits on. A repeat finds the first, whatever its input."""
        route, key = submission.route, submission.key()
        while (found := await self._operations.by_key(key)) is None:
            await target.check(route)
            decoded = await target.codec(route).decode(Payload.FromString(submission.input.payload))
            digest = await _fingerprint(submission, decoded)
            await target.prepare(route, decoded, submission.caller)
            submission = await self._with_subject(submission, decoded)
            if added := await self._add(submission, key, digest, decoded, caller_waits=False):
                return added
        return found

    async def receive(self, submission: Submission, decoded: Payload, target: Target) -> bool:
        """For an event, which is kept even if it is invalid or there is no room to run it now.

        False for a repeat, whatever its input. Only a line that is full refuses it.
        """
        key = submission.key()
        while await self._operations.by_key(key) is None:
            await target.check(submission.route)
            self._memory.hold_value(submission.caller, decoded)
            try:
                if await self._open(submission, key, decoded, target):
                    return True
            except HandlerError:  # The sweeper begins it, and what is wrong becomes its outcome.
                if await self._keep(submission, key, decoded):
                    return True
        return False

    async def _keep(self, submission: Submission, key: bytes, decoded: Payload) -> bool:
        digest = await _fingerprint(submission, decoded)
        submission = await self._with_subject(submission, decoded)
        try:
            submission.limits.key_for(decoded)
        except HandlerError as error:  # With no key it cannot take a turn, so it must not begin.
            now = self._ledger.now()
            return await self._ledger.add(create_refused(submission, key, digest, now, error))
        return await self._add(submission, key, digest, decoded, caller_waits=False) is not None

    async def _add(
        self,
        submission: Submission,
        key: bytes,
        digest: bytes,
        decoded: Payload,
        *,
        caller_waits: bool,
    ) -> Operation | None:
        """Commit it with its input, to begin later. None if somebody else has the key."""
        now = self._ledger.now()
        if submission.takes_turns:
            turn = submission.turn(decoded, now)
            change = create_waiting(submission, key, digest, now, turn, caller_waits=caller_waits)
        else:
            change = create(submission, key, digest, now, None)
        limit = submission.limits.max_queued if change.queued else None
        try:
            async with self._max_queued.room(limit) if limit else nullcontext():
                return change.operation if await self._ledger.add(change) else None
        except Overloaded:
            if await self._operations.by_key(key):
                return None
            raise

    async def _open(
        self, submission: Submission, key: bytes, decoded: Payload, target: Target
    ) -> Claim | None:
        """None if somebody else has the key. No input is read before its call is admitted."""
        if key in self._opening:
            self._opening[key].append(opened := asyncio.Event())
            await opened.wait()
            return None
        try:
            self._admission.admit(submission.caller, begins_now=not submission.takes_turns)
        except Overloaded:
            if await self._operations.by_key(key) or key in self._opening:
                return None
            raise
        claim, self._opening[key] = None, []
        try:
            claim = await self._create(submission, key, decoded, target)
        finally:
            for opened in self._opening.pop(key):
                opened.set()
            if claim is None:
                self._admission.refund(submission.caller)
        return claim

    async def _create(
        self, submission: Submission, key: bytes, decoded: Payload, target: Target
    ) -> Claim | None:
        digest = await _fingerprint(submission, decoded)  # First, since it refuses broken JSON.
        value = await target.prepare(submission.route, decoded, submission.caller)
        prepared = Prepared(submission.input, value)
        submission = await self._with_subject(submission, decoded)
        if submission.takes_turns:
            waiting = await self._add(submission, key, digest, decoded, caller_waits=True)
            return Claim(waiting, None, decoded, prepared) if waiting else None
        require_place(self._attempts.places, submission.caller)  # Others may have come since.
        change = create(submission, key, digest, self._ledger.now(), self._attempts.new_lease())
        attempt = await self._attempts.open(change, target, prepared)
        return Claim(attempt.operation, attempt, decoded) if attempt else None

    async def _with_subject(self, submission: Submission, decoded: Payload) -> Submission:
        """Add the subject that its policy finds in the input."""
        if (template := submission.terms.subject) is None:
            return submission
        # An event is stored whatever it holds, so to refuse it would make it no easier to find.
        required = not submission.subjects and not is_webhook(submission.caller)
        subject = await offload(
            submission.caller,
            len(decoded.data),
            lambda: subject_in(decoded, template, required=required),
        )
        digests = [await self._ledger.subjects.digest(subject)] if subject else []
        return replace(submission, subjects=tuple({*submission.subjects, *digests}))

    async def _add_subjects(self, operation: Operation, digests: tuple[bytes, ...]) -> Operation:
        """A duplicate may name a subject that the first call did not."""
        if not (new := set(digests).difference(await self._ledger.subjects.of(operation.id))):
            return operation
        return await self._ledger.change(operation, lambda op, now: Change(op, subjects=(*new,)))


def _fingerprint(submission: Submission, decoded: Payload) -> Awaitable[bytes]:
    return offload(submission.caller, len(decoded.data), lambda: fingerprint(decoded))
