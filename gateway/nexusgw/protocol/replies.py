"""What another Nexus server means by an error reply."""

from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.failure.v1 import Failure

from nexusgw.protocol.errors import STATUS
from nexusgw.protocol.failures import handler_failure, read_failure
from nexusgw.protocol.json_text import parse_json

ERROR_TYPES = {status: HandlerErrorType[name] for name, status in STATUS.items()} | {
    502: HandlerErrorType.UNAVAILABLE,
    504: HandlerErrorType.UPSTREAM_TIMEOUT,
}
_RETRYABLE = {"true": True, "false": False}


def read_handler_error(status: int, retryable: str | None, body: bytes) -> tuple[Failure, bool]:
    """The error, and whether the server itself sent it: a proxy's page is no Nexus failure.

    `retryable` is the `Nexus-Request-Retryable` header. A handler error in the body outranks it.
    """
    try:
        sent = read_failure(parse_json(body))
    except HandlerError:
        sent = None
    if sent is not None and sent.HasField("nexus_handler_failure_info"):
        return sent, True

    override = _RETRYABLE.get((retryable or "").lower())
    if status not in ERROR_TYPES and status < 500:
        override = False  # A redirect, a 405 or a 413 would come back on every try.
    kind = ERROR_TYPES.get(status, HandlerErrorType.INTERNAL)
    message = (sent and sent.message) or f"The upstream server answered HTTP {status}."
    failure = handler_failure(HandlerError(message, type=kind, retryable_override=override))
    if sent is not None and sent.WhichOneof("failure_info"):
        failure.cause.CopyFrom(sent)
    return failure, False


def says_not_found(status: int, body: bytes) -> bool:
    """Whether the server itself knows no such operation. A proxy or a wrong path gives 404 too."""
    if status != 404:
        return False
    failure, is_its_own = read_handler_error(status, None, body)
    return is_its_own and failure.nexus_handler_failure_info.type == "NOT_FOUND"
