"""A new operation, and things that can happen to it."""

from msgspec.structs import replace

from nexusgw import Caller
from nexusgw.base.policy import Policy
from nexusgw.ledger import identifiers
from nexusgw.ledger.records import Input, Lease, Operation, Outcome, Route, Terms, Turn
from nexusgw.protocol.callbacks import Callback, Reader
from nexusgw.protocol.failures import application_failure

LEASE_MS = 15_000
INPUT = Input(b"", {}, ())


def new_operation(now, **policy):
    """Claimed by the owner `first`."""
    id = identifiers.new_id(now)
    token, inbox = identifiers.new_secrets(id)
    return Operation(
        id=id,
        key=id.to_bytes(20),
        token=token,
        inbox=inbox,
        route=Route("id", "main", "payments", "charge"),
        caller=Caller(),
        request_id="request",
        fingerprint=b"",
        terms=Terms.of(Policy(**policy)),
        created_at=now,
        lease=Lease("first", now + LEASE_MS),
    )


def in_line(operation, now, stage):
    """As if it had been made under `serialize_by`, with no attempt yet."""
    turn = Turn(stage, now + 60_000 * (stage == "delayed"), b"key", waited=stage == "delayed")
    return replace(operation, turn=turn, lease=None, attempts=0, has_input=True)


def callback(name, *, temporal=False):
    return Callback(f"http://127.0.0.1/{name}", {}, Reader(temporal=temporal))


def outcome(state, source):
    """It names its source, so that no two are equal."""
    if state == "succeeded":
        return Outcome(state, source.encode())
    return Outcome.of_failure(application_failure("Declined", source), state)
