"""The gateway's errors, as the exceptions that a caller catches."""

from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from temporalio.api.failure.v1 import Failure
from temporalio.converter import DataConverter

from nexusgw.client.session import Answer
from nexusgw.protocol.completion import read_operation_error
from nexusgw.protocol.errors import OutcomeUnknown
from nexusgw.protocol.failures import is_retryable
from nexusgw.protocol.replies import read_handler_error


class OutcomePending(HandlerError):
    """The client has stopped waiting, and the operation may have run, or may yet.

    To learn its outcome, call again with the same `request_id`. That does not run it twice, unless
    its policy has `idempotency = "off"`.
    """

    def __init__(
        self,
        message: str,
        *,
        type: HandlerErrorType = HandlerErrorType.UNAVAILABLE,
        request_id: str | None = None,
        token: str | None = None,
    ) -> None:
        super().__init__(message, type=type, retryable_override=True)
        self.request_id = request_id
        """None only for a handle that was made from a token."""
        self.token = token
        """None unless the gateway has named the operation."""


def pending(
    reason: str, kind: HandlerErrorType, request_id: str | None, token: str | None
) -> OutcomePending:
    again = f"call again with request_id={request_id!r}" if request_id else "ask its handle again"
    message = f"{reason.rstrip('.')}. The outcome is still open: to learn it, {again}."
    return OutcomePending(message, type=kind, request_id=request_id, token=token)


async def refusal(answer: Answer, converter: DataConverter, url: str) -> HandlerError:
    retryable = answer.headers.get("Nexus-Request-Retryable")
    failure, from_gateway = read_handler_error(answer.status, retryable, answer.body)
    if not from_gateway:
        failure.message = f"{url} answered HTTP {answer.status}, and not as a gateway does."
    decoded = await converter.decode_failure(failure)
    kind = HandlerErrorType.__members__.get(failure.nexus_handler_failure_info.type)
    error = HandlerError(
        str(getattr(decoded, "message", failure.message)),
        type=kind or HandlerErrorType.INTERNAL,
        retryable_override=is_retryable(failure),
    )
    error.__cause__ = decoded.__cause__
    return error


async def failed_outcome(
    answer: Answer, converter: DataConverter, request_id: str | None
) -> OperationError | OutcomeUnknown:
    canceled, failure = read_operation_error(
        answer.headers.get("Nexus-Operation-State"), answer.body
    )
    error: OperationError | OutcomeUnknown
    if failure.application_failure_info.type == "OutcomeUnknown":
        error = OutcomeUnknown(failure.message)
        error.request_id, error.token = request_id, answer.token
        return error
    decoded = await converter.decode_failure(failure)
    state = OperationErrorState.CANCELED if canceled else OperationErrorState.FAILED
    error = OperationError(str(getattr(decoded, "message", failure.message)), state=state)
    error.__cause__ = decoded.__cause__ if _stands_for_itself(failure) else decoded
    return error


def _stands_for_itself(failure: Failure) -> bool:
    """A handler's own `OperationError` is given back as it was raised, with its own cause."""
    return failure.application_failure_info.type == "OperationError"
