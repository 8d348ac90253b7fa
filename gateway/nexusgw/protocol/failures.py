"""Failures on the wire. Temporal's `Failure` message is the one internal form.

A Nexus failure is `{message, metadata: {type}, details, cause}`. Three types matter:

- `nexus.OperationError`: the operation failed or was canceled.
- `nexus.HandlerError`: the request was not handled.
- `temporal.api.failure.v1.Failure`: Temporal's own, as protobuf JSON under `details`.

Before 1.31 Temporal knew only the third, and read the rest from the status and headers. That is
the old form.
"""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from google.protobuf import json_format
from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.common.v1 import Payload
from temporalio.api.enums.v1 import NexusHandlerErrorRetryBehavior as Behavior
from temporalio.api.failure.v1 import ApplicationFailureInfo, Failure, NexusHandlerFailureInfo

from nexusgw.protocol.content import JSON, PROTO_JSON, encoding_of, json_payload
from nexusgw.protocol.errors import STATUS, bad_request
from nexusgw.protocol.json_text import parse_json, refuse_nan

Wire = dict[str, Any]

_OPERATION_ERROR = "nexus.OperationError"
_HANDLER_ERROR = "nexus.HandlerError"
_TEMPORAL_FAILURE = "temporal.api.failure.v1.Failure"
_BEHAVIORS = {
    None: Behavior.NEXUS_HANDLER_ERROR_RETRY_BEHAVIOR_UNSPECIFIED,
    True: Behavior.NEXUS_HANDLER_ERROR_RETRY_BEHAVIOR_RETRYABLE,
    False: Behavior.NEXUS_HANDLER_ERROR_RETRY_BEHAVIOR_NON_RETRYABLE,
}
_OVERRIDES = {behavior: override for override, behavior in _BEHAVIORS.items()}
# Python's SDK puts this around any `ApplicationError`, retryable or not.
_WRAPPER = "Handler failed with non-retryable application error"
_LONGEST_CHAIN = 32  # Protobuf refuses to parse messages that are nested much deeper.
_READABLE_BYTES = 64 * 1024  # So that a second copy adds little to a body, and costs little.


class Refusal(Exception):
    """A handler error that is already a `Failure`, with its causes."""

    def __init__(self, failure: Failure, *, replayed: bool = False, retry_after: float = 0) -> None:
        super().__init__(failure.message)
        self.failure = failure
        self.replayed = replayed
        self.retry_after = retry_after


def application_failure(kind: str, message: str, *details: object) -> Failure:
    """A final failure, which a workflow sees as an `ApplicationError` of type `kind`."""
    info = ApplicationFailureInfo(type=kind, non_retryable=True)
    if details:
        info.details.payloads.extend(map(json_payload, details))
    return Failure(message=message, application_failure_info=info)


def canceled_failure(message: str) -> Failure:
    failure = Failure(message=message)
    failure.canceled_failure_info.SetInParent()
    return failure


def handler_failure(error: HandlerError) -> Failure:
    info = NexusHandlerFailureInfo(
        type=error.type.name, retry_behavior=_BEHAVIORS[error.retryable_override]
    )
    # The message may name a caller's field, and protobuf refuses half a surrogate pair.
    message = error.message.encode(errors="backslashreplace").decode()
    return Failure(message=message, nexus_handler_failure_info=info)


def status_of(failure: Failure) -> int:
    return STATUS.get(failure.nexus_handler_failure_info.type, 500)


def is_retryable(failure: Failure) -> bool:
    info = failure.nexus_handler_failure_info
    kind = HandlerErrorType.__members__.get(info.type, HandlerErrorType.INTERNAL)
    return HandlerError("", type=kind, retryable_override=_OVERRIDES[info.retry_behavior]).retryable


def chain(failure: Failure) -> Iterator[Failure]:
    yield failure
    while failure.HasField("cause"):
        failure = failure.cause
        yield failure


def explained(failure: Failure) -> str:
    """One line for a person: its message and those of its causes, each said once."""
    messages = (link.message[:500] for link in chain(failure) if link.message != _WRAPPER)
    return ": ".join(dict.fromkeys(filter(None, messages)))


def payloads_in(failure: Failure) -> Iterator[Payload]:
    """Every payload in the chain, to be changed in place."""
    for link in chain(failure):
        if link.HasField("encoded_attributes"):
            yield link.encoded_attributes
        yield from link.application_failure_info.details.payloads
        yield from link.canceled_failure_info.details.payloads
        yield from link.timeout_failure_info.last_heartbeat_details.payloads
        yield from link.reset_workflow_failure_info.last_heartbeat_details.payloads


def scrub(failure: Failure) -> Failure:
    """Remove stack traces, in place, and cut a chain of causes that is too long to store."""
    for depth, link in enumerate(chain(failure), start=1):
        link.stack_trace = ""
        if depth == _LONGEST_CHAIN:
            link.ClearField("cause")
    return failure


def write_operation_error(state: str, failure: Failure, *, old_form: bool = False) -> bytes:
    """The body of a 424, or of a failed or canceled callback."""
    if old_form:
        return _dump(_temporal_wire(failure))
    # `unwrap-error` makes Temporal hand the cause itself to the caller, as a worker would.
    return _dump(
        {
            "message": failure.message,
            "metadata": {"type": _OPERATION_ERROR, "unwrap-error": "true"},
            "details": {"state": state, **_readable_details(failure)},
            "cause": _to_wire(failure),
        }
    )


def write_handler_error(failure: Failure) -> bytes:
    wire = _to_wire(failure)
    wire["details"] |= _readable_details(failure)
    return _dump(wire)


def read_failure(wire: object) -> Failure:
    """Read a failure in any of the forms above, or in none of them."""
    try:
        return scrub(_from_wire(wire))
    except (AttributeError, KeyError, TypeError, ValueError, json_format.ParseError):
        raise bad_request('The body is not a Nexus failure, such as {"message": "..."}.') from None


def _dump(wire: Wire) -> bytes:
    return json.dumps(wire, separators=(",", ":")).encode()


def _readable_details(failure: Failure) -> Wire:
    """Temporal's form has details as base64. This is a copy in plain JSON, for other readers."""
    carried = [
        (link, payloads)
        for link in chain(failure)
        if (
            payloads := link.application_failure_info.details.payloads
            or link.canceled_failure_info.details.payloads
        )
    ]
    if not 0 < sum(p.ByteSize() for _, payloads in carried for p in payloads) <= _READABLE_BYTES:
        return {}
    return {
        "causes": [
            {"type": link.application_failure_info.type, "details": list(map(_as_json, payloads))}
            for link, payloads in carried
        ]
    }


def _as_json(payload: Payload) -> Any:
    if encoding_of(payload) in (JSON, PROTO_JSON):
        with suppress(HandlerError):
            refuse_nan(payload.data)
            return parse_json(payload.data)
    return None


def _to_wire(failure: Failure) -> Wire:
    if not failure.HasField("nexus_handler_failure_info"):
        return _temporal_wire(failure)
    info = failure.nexus_handler_failure_info
    details: Wire = {"type": info.type}
    if (override := _OVERRIDES[info.retry_behavior]) is not None:
        details["retryableOverride"] = override
    if failure.HasField("encoded_attributes"):
        text = json_format.MessageToJson(failure.encoded_attributes, indent=None, sort_keys=True)
        details["encodedAttributes"] = base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")
    wire = {"message": failure.message, "metadata": {"type": _HANDLER_ERROR}, "details": details}
    if failure.HasField("cause"):
        wire["cause"] = _to_wire(failure.cause)
    return wire


def _temporal_wire(failure: Failure) -> Wire:
    # Through sorted JSON, because protobuf's maps have no order and replays must match bytewise.
    details = json.loads(json_format.MessageToJson(failure, indent=None, sort_keys=True))
    details.pop("message", None)
    return {"message": failure.message, "metadata": {"type": _TEMPORAL_FAILURE}, "details": details}


def _from_wire(wire: Any) -> Failure:
    metadata, details = wire.get("metadata") or {}, wire.get("details")
    kind, message = metadata.get("type"), wire.get("message") or ""
    if kind == _OPERATION_ERROR and metadata.get("unwrap-error") == "true" and wire.get("cause"):
        return _from_wire(wire["cause"])

    failure = Failure()
    if kind == _TEMPORAL_FAILURE:
        json_format.ParseDict(details or {}, failure, ignore_unknown_fields=True)
    elif kind == _HANDLER_ERROR:
        info = failure.nexus_handler_failure_info
        info.type = details["type"]
        info.retry_behavior = _BEHAVIORS[details.get("retryableOverride")]
        if encoded := details.get("encodedAttributes"):
            text = base64.urlsafe_b64decode(encoded + "==")
            failure.encoded_attributes.CopyFrom(json_format.Parse(text, Payload()))
    elif kind == _OPERATION_ERROR:
        canceled = details["state"] == "canceled"
        failure = canceled_failure("") if canceled else application_failure("OperationError", "")
    elif metadata or details is not None:
        original = {"metadata": metadata, "details": details}
        failure = application_failure("NexusFailure", "", original)
    failure.message = message
    if wire.get("cause"):
        failure.cause.CopyFrom(_from_wire(wire["cause"]))
    return failure
