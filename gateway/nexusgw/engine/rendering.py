"""A stored outcome in the form that one reader can take. Nothing here writes to the ledger.

Replies, replays, polls and callbacks all come through here, so they cannot disagree.
"""

from msgspec import Struct
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.ledger import outcomes
from nexusgw.ledger.records import ClosedState, Operation
from nexusgw.payloads.codec import Codec
from nexusgw.payloads.protobuf import DEFAULT_POOL
from nexusgw.payloads.transcode import transcode
from nexusgw.protocol import limits
from nexusgw.protocol.callbacks import Reader
from nexusgw.protocol.content import (
    ENVELOPE,
    PROTO,
    PROTO_JSON,
    STANDARD,
    Content,
    encoding_of,
    json_payload,
    parse_media_type,
    to_content,
    to_envelope,
)
from nexusgw.protocol.errors import quoted
from nexusgw.protocol.failures import payloads_in, write_operation_error
from nexusgw.protocol.headers import NOTICE
from nexusgw.targets.target import Target

_NO_JSON = (
    "The operation succeeded, but its result cannot be written as JSON, so this body is binary "
    "protobuf. Decode it with the message's own class, or make every type in it known to the "
    "gateway by gRPC reflection or a descriptor set, and ask again."
)


class Rendered(Struct, frozen=True):
    state: ClosedState
    value: Payload | Failure
    content: Content
    """The same value as a body."""
    notice: str | None = None
    """For a reader who asked for JSON, and is given a binary message."""

    @property
    def headers(self) -> dict[str, str]:
        """Those that describe the body."""
        headers = {} if self.content.type is None else {"Content-Type": self.content.type}
        return headers if self.notice is None else {**headers, NOTICE: self.notice}


class Undeliverable(Exception):
    """Temporal cannot take the outcome. The message says why, as a clause."""


async def render(target: Target, operation: Operation, reader: Reader) -> Rendered:
    outcome = operation.outcome
    assert outcome is not None
    codec = target.codec(operation.route, operation.outcome_workflow)
    if outcome.state != "succeeded":
        failure = await readable_failure(outcome.failure, codec, reader)
        return _failed(outcome.state, failure, reader)
    payload = await _readable(outcome.payload, codec, reader)
    if reader.temporal:
        has_class = reader.form in (PROTO, PROTO_JSON)
        if target.keeps_binary and encoding_of(payload) == PROTO and not has_class:
            raise Undeliverable("its result cannot be written as JSON, only as binary protobuf")
        _check_size(payload.ByteSize())
        content = to_content(payload)
    elif reader.form == ENVELOPE:
        content = to_envelope(payload)
    else:
        return await _transcoded(target, payload, reader.form)
    return Rendered(outcome.state, payload, content)


async def _transcoded(target: Target, payload: Payload, form: str | None) -> Rendered:
    encoding = encoding_of(payload)
    is_recast = encoding in (PROTO, PROTO_JSON) and (encoding == PROTO) != (form == PROTO)
    content = transcode(
        payload, form, await target.descriptors(payload) if is_recast else DEFAULT_POOL
    )
    is_still_binary = is_recast and encoding == parse_media_type(content.type or "").form == PROTO
    return Rendered("succeeded", payload, content, _NO_JSON if is_still_binary else None)


def render_undeliverable(operation: Operation, reader: Reader, reason: str) -> Rendered:
    stand_in = outcomes.undeliverable(operation, reason)
    return _failed(stand_in.state, stand_in.failure, reader)


async def readable_failure(failure: Failure, codec: Codec, reader: Reader) -> Failure:
    """Details that a workflow could not decode are replaced, so that the failure still arrives."""
    for payload in payloads_in(failure):
        try:
            payload.CopyFrom(await _readable(payload, codec, reader))
        except Undeliverable as error:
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
    raise Undeliverable(f"it is encoded as {quoted(encoding)}, which the caller did not use")


def _failed(state: ClosedState, failure: Failure, reader: Reader) -> Rendered:
    body = write_operation_error(state, failure, old_form=reader.old_failures)
    if reader.temporal:
        _check_size(len(body))
    return Rendered(state, failure, Content("application/json", body))


def _check_size(size: int) -> None:
    if size >= limits.TEMPORAL_PAYLOAD_BYTES:
        raise Undeliverable(f"its outcome is too large for Temporal ({size} bytes, over 2 MiB)")
