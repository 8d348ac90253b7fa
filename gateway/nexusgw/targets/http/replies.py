"""What a REST service means by a reply, or by a report on work that goes on."""

from contextlib import suppress
from typing import Any

from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.ledger.deliveries import TryResult
from nexusgw.ledger.records import Outcome
from nexusgw.protocol import limits
from nexusgw.protocol.content import (
    BYTES,
    JSON,
    NULL,
    Content,
    encoding_of,
    json_payload,
    make_payload,
    parse_media_type,
)
from nexusgw.protocol.failures import application_failure, canceled_failure, handler_failure
from nexusgw.protocol.json_text import parse_json, refuse_nan, to_utf8
from nexusgw.protocol.replies import ERROR_TYPES
from nexusgw.protocol.templates import value_at
from nexusgw.registry.http_operations import WorkStates

_KEPT_BYTES = 64 * limits.KIB  # Of a body that goes into a failure.
_QUOTED_CHARACTERS = 300


def read_result(content: Content) -> Payload:
    """The work is done, so a body that is not what it claims to be is still its result."""
    if not content.data:
        return make_payload(NULL)
    media = parse_media_type(content.type or "")
    with suppress(HandlerError):
        if media.form == JSON or not media.name:
            data = to_utf8(content.data, media.parameters.get("charset"))
            parse_json(data)
            refuse_nan(data)
            return make_payload(JSON, data)
    with suppress(HandlerError):
        if media.form == JSON or media.name.startswith("text/") or media.name.endswith("xml"):
            return json_payload(to_utf8(content.data, media.parameters.get("charset")).decode())
    return make_payload(BYTES, content.data)


def value_of(result: Payload) -> Any:
    return parse_json(result.data) if encoding_of(result) == JSON else None


def refusal(status: int, content: Content) -> Failure:
    """A handler error, whose cause keeps the status and the body."""
    passing = not TryResult.of_status(status, 0).final
    is_callers = 400 <= status < 500 and not passing
    otherwise = HandlerErrorType.BAD_REQUEST if is_callers else HandlerErrorType.INTERNAL
    text = content.data[:_KEPT_BYTES].decode(errors="replace")
    body = value_of(read_result(content)) if len(content.data) <= _KEPT_BYTES else None
    said = " ".join(text.split())[:_QUOTED_CHARACTERS]
    message = f"The service answered HTTP {status}" + (f": {said}" if said else ".")
    kind = HandlerErrorType.UNAVAILABLE if status == 425 else ERROR_TYPES.get(status, otherwise)
    failure = handler_failure(HandlerError(message, type=kind, retryable_override=passing))
    details = {"status": status, "body": text if body is None else body}
    failure.cause.CopyFrom(application_failure("HTTPError", f"HTTP {status}", details))
    return failure


def state_in(result: Payload, states: WorkStates) -> str | None:
    found = value_at(value_of(result), states.state) if states.state else None
    return None if found is None else _spelled(found)


def ending(result: Payload, states: WorkStates) -> Outcome | None:
    """None unless its state is one of those that end the work."""
    if (state := state_in(result, states)) is None:
        return None
    if state in map(_spelled, states.succeeded):
        return Outcome.success(result)
    message = f"The service reported the state {state!r}."
    if state in map(_spelled, states.canceled):
        return Outcome.of_failure(canceled_failure(message), "canceled")
    if state in map(_spelled, states.failed):
        return Outcome.of_failure(application_failure("WorkFailed", message, value_of(result)))
    return None


def _spelled(state: object) -> str:
    """A file's `2` or `true` matches the service's, whether or not either puts it in quotes."""
    return str(state).lower() if isinstance(state, bool) else str(state)
