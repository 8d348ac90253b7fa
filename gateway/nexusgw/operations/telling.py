"""Telling an outcome to one reader. Replies, replays, polls and callbacks all come from here."""

from msgspec import Struct
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.ledger import outcomes, rules
from nexusgw.ledger.records import ClosedState, Operation
from nexusgw.operations.ledger import Ledger
from nexusgw.payloads.codec import Codec
from nexusgw.payloads.transcode import transcode
from nexusgw.protocol import limits
from nexusgw.protocol.callbacks import Reader
from nexusgw.protocol.content import (
    ENVELOPE,
    STANDARD,
    Content,
    encoding_of,
    json_payload,
    to_content,
    to_envelope,
)
from nexusgw.protocol.errors import quoted
from nexusgw.protocol.failures import payloads_in, write_operation_error
from nexusgw.targets.target import Target


class Telling(Struct, frozen=True):
    state: ClosedState
    content: Content


class _Undeliverable(Exception):
    """Temporal cannot take the outcome. The message says why, as a clause."""


async def tell(ledger: Ledger, target: Target, operation: Operation, reader: Reader) -> Telling:
    outcome = operation.outcome
    assert outcome is not None
    written_by = operation.workflow if operation.closed_by is None else None
    codec = target.codec(operation.route, written_by)
    try:
        if outcome.state != "succeeded":
            failure = await readable_failure(outcome.failure, codec, reader)
            return _failed(outcome.state, failure, reader)
        payload = await _readable(outcome.payload, codec, reader)
        if reader.temporal:
            _check_size(payload.ByteSize())
            return Telling(outcome.state, to_content(payload))
    except _Undeliverable as error:
        reason = str(error)
        await ledger.change(operation, lambda op, now: rules.note_undeliverable(op, now, reason))
        return tell_undeliverable(operation, reader, reason)
    if reader.form == ENVELOPE:
        return Telling(outcome.state, to_envelope(payload))
    return Telling(outcome.state, transcode(payload, reader.form, await target.descriptors()))


def tell_undeliverable(operation: Operation, reader: Reader, reason: str) -> Telling:
    stand_in = outcomes.undeliverable(operation, reason)
    return _failed(stand_in.state, stand_in.failure, reader)


async def readable_failure(failure: Failure, codec: Codec, reader: Reader) -> Failure:
    """Details that a workflow could not decode are replaced, so that the failure still arrives."""
    for payload in payloads_in(failure):
        try:
            payload.CopyFrom(await _readable(payload, codec, reader))
        except _Undeliverable as error:
            payload.CopyFrom(json_payload(f"Left out, since {error}."))
    return failure


async def _readable(payload: Payload, codec: Codec, reader: Reader) -> Payload:
    """Temporal's caller has a codec if its request went through one. It gets what it can read."""
    if not reader.temporal:
        return payload if reader.form == ENVELOPE else await codec.decode(payload)
    if (encoding := encoding_of(payload)) in STANDARD or encoding == reader.form:
        return payload
    payload = await codec.decode(payload)
    if (encoding := encoding_of(payload)) in STANDARD or encoding == reader.form:
        return payload
    raise _Undeliverable(f"it is encoded as {quoted(encoding)}, which the caller did not use")


def _failed(state: ClosedState, failure: Failure, reader: Reader) -> Telling:
    body = write_operation_error(state, failure, old_form=reader.old_failures)
    if reader.temporal:
        _check_size(len(body))
    return Telling(state, Content("application/json", body))


def _check_size(size: int) -> None:
    if size >= limits.TEMPORAL_PAYLOAD_BYTES:
        raise _Undeliverable(f"its outcome is too large for Temporal ({size} bytes, over 2 MiB)")
