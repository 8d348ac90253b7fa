"""A completion: a target's word that asynchronous work has ended."""

from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.protocol.content import JSON, PROTO_JSON, Content, encoding_of, to_payload
from nexusgw.protocol.errors import bad_request
from nexusgw.protocol.failures import canceled_failure, read_failure
from nexusgw.protocol.json_text import parse_json, to_utf8


def read_result(content: Content) -> Payload:
    """Broken JSON must stop here: it would leave the calling workflow stuck."""
    payload = to_payload(content)
    if encoding_of(payload) in (JSON, PROTO_JSON):
        parse_json(payload.data)
    return payload


def read_operation_error(state: str | None, body: bytes) -> tuple[bool, Failure]:
    """Whether the operation was canceled, and its failure. The body outranks the state header."""
    wire = parse_json(to_utf8(body))
    failure = read_failure(wire)
    if (wire.get("metadata") or {}).get("type") == "nexus.OperationError":
        details = wire.get("details")
        state = details.get("state") if isinstance(details, dict) else None
    if state not in ("failed", "canceled"):
        raise bad_request("Nexus-Operation-State must be succeeded, failed or canceled.")
    if state == "canceled" and not failure.HasField("canceled_failure_info"):
        cause, failure = failure, canceled_failure(failure.message)
        if cause.WhichOneof("failure_info") or cause.HasField("cause"):
            failure.cause.CopyFrom(cause)
    return state == "canceled", failure
