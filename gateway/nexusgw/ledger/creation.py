"""A new operation. Every way in creates one here."""

from msgspec import Struct

from nexusgw.app.caller import Caller, is_webhook
from nexusgw.ledger import identifiers
from nexusgw.ledger.records import Change, Input, Lease, Operation, Route, Terms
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

    def key(self) -> bytes:
        return identifiers.idempotency_key(self.route, self.caller, self.request_id)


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
    return Change(operation, input=submission.input if has_input else None)
