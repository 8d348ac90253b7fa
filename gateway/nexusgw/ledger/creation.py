"""A new operation. Every way in creates one here."""

from msgspec import Struct
from msgspec.structs import replace
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.app.caller import Caller, is_webhook
from nexusgw.ledger import identifiers, outcomes, turns
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.records import Change, Input, Lease, Operation, Outcome, Route, Terms, Turn
from nexusgw.protocol.delays import Delay
from nexusgw.protocol.failures import handler_failure
from nexusgw.protocol.links import linked_run


class Submission(Struct, frozen=True):
    """A call, before it is known whether an operation has its request ID."""

    route: Route
    terms: Terms
    caller: Caller
    request_id: str
    input: Input
    form: str | None = None
    trace: dict[str, str] | None = None
    rerun_of: Operation | None = None
    limits: LineLimits = LineLimits()
    delay: Delay | None = None
    other_request_id: str | None = None
    subjects: tuple[bytes, ...] = ()
    """The digests of those whose data it holds, as far as they are known yet."""

    def key(self) -> bytes:
        return identifiers.idempotency_key(self.route, self.caller, self.request_id)

    @property
    def takes_turns(self) -> bool:
        return self.delay is not None or self.limits.take_turns

    def turn(self, decoded: Payload, now: int) -> Turn:
        """Raises a 400 if the input lacks a path, or the delay is too long."""
        key = self.limits.key_for(decoded)
        if self.delay is None:
            return Turn("waiting", now, key)
        return Turn("delayed", self.delay.ends_at(now), key, waited=True)


def create(
    submission: Submission, key: bytes, fingerprint: bytes, now: int, lease: Lease | None
) -> Change:
    """With a lease, its first attempt begins at once, for a caller who waits.

    With none it is accepted from the start: the gateway owes the outcome, and a sweeper begins it.
    Nobody waits for a webhook's event, so that is accepted from the start in either case.
    """
    operation_id = identifiers.new_id(now)
    token, inbox = identifiers.new_secrets(operation_id)
    accepted, earlier = lease is None or is_webhook(submission.caller), submission.rerun_of
    # A caller who waits still has the input, and sends it again with a retry.
    has_input = accepted or submission.terms.idempotency == "at_most_once"
    operation = Operation(
        id=operation_id,
        key=key,
        token=token,
        inbox=inbox,
        route=submission.route,
        caller=submission.caller,
        request_id=submission.request_id,
        fingerprint=fingerprint,
        terms=submission.terms,
        created_at=now,
        other_request_id=submission.other_request_id,
        form=submission.form,
        origin=linked_run(submission.input.links),
        rerun_of=earlier.token if earlier else None,
        reruns=earlier.reruns + 1 if earlier else 0,
        trace=submission.trace,
        has_input=has_input,
        lease=lease,
        attempts=1 if lease else 0,
        retry_at=None if lease else now,
        accepted_at=now if accepted else None,
    )
    return Change(
        operation, input=submission.input if has_input else None, subjects=submission.subjects
    )


def create_waiting(
    submission: Submission,
    key: bytes,
    fingerprint: bytes,
    now: int,
    turn: Turn,
    *,
    caller_waits: bool,
) -> Change:
    """It begins in its line. A caller who waits has not been promised anything yet."""
    change = create(submission, key, fingerprint, now, None)
    accepted_at = None if caller_waits and not is_webhook(submission.caller) else now
    waiting = replace(change.operation, turn=turn, retry_at=None, accepted_at=accepted_at)
    return turns.with_notice(None, replace(change, operation=waiting))


def create_refused(
    submission: Submission, key: bytes, fingerprint: bytes, now: int, error: HandlerError
) -> Change:
    """An event that is kept, though it can never begin. It has failed from the start."""
    change = create(submission, key, fingerprint, now, None)
    closed = outcomes.close(change.operation, now, Outcome.of_failure(handler_failure(error)))
    return replace(closed, input=change.input, subjects=change.subjects)
