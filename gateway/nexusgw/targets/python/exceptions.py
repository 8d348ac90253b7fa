"""A handler's exception as a failure: what a worker would send, less what it should not."""

from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from temporalio.api.failure.v1 import Failure
from temporalio.converter import DataConverter
from temporalio.exceptions import (
    ApplicationError,
    CancelledError,
    FailureError,
    WorkflowAlreadyStartedError,
)
from temporalio.service import RPCError

from nexusgw.base.log import log_fault
from nexusgw.protocol.errors import internal
from nexusgw.protocol.failures import application_failure, handler_failure, scrub
from nexusgw.temporal.connection import handler_error_for

_LONGEST_CHAIN = 31


def as_worker_would(error: BaseException) -> HandlerError | FailureError:
    """A `FailureError` ends the operation. A `HandlerError` says that it was not handled."""
    mapped: HandlerError | FailureError
    cause: BaseException | None = error
    match error:
        case HandlerError():
            return error
        case OperationError(state=OperationErrorState.CANCELED):
            mapped, cause = CancelledError(error.message), error.__cause__
        case OperationError():
            mapped = ApplicationError(error.message, type="OperationError", non_retryable=True)
            cause = error.__cause__
        case ApplicationError():
            mapped = HandlerError(
                "Handler failed with non-retryable application error",
                type=HandlerErrorType.INTERNAL,
                retryable_override=not error.non_retryable,
            )
        case WorkflowAlreadyStartedError():
            kind = HandlerErrorType.INTERNAL
            mapped = HandlerError(error.message, type=kind, retryable_override=False)
        case RPCError():
            mapped = handler_error_for(error)
        case _:
            reference = log_fault("A handler raised an unexpected exception", error)
            mapped, cause = internal(f"Internal handler error ({reference})"), _redacted(error)
    mapped.__cause__ = cause
    return mapped


def to_failure(error: BaseException, converter: DataConverter) -> Failure:
    """Stack traces go first, since a failure converter may tuck them into a payload."""
    _strip(error)
    failure = Failure()
    try:
        converter.failure_converter.to_failure(error, converter.payload_converter, failure)
    except Exception as fault:
        # It is still the handler's answer: a final one must not turn into a retry.
        reference = log_fault("A handler's failure could not be converted", fault)
        message = f"The handler's failure could not be converted ({reference})."
        if isinstance(error, HandlerError):
            override = error.retryable_override
            return handler_failure(
                HandlerError(message, type=error.type, retryable_override=override)
            )
        return application_failure("OperationError", message)
    return scrub(failure)


def _strip(error: BaseException) -> None:
    """A cause given with `from` is the author's to show. One that Python attached is not."""
    for _ in range(_LONGEST_CHAIN):
        error.__traceback__ = None
        if isinstance(error, HandlerError):
            error.stack_trace = None
        elif error.__cause__ is None and (context := error.__context__):
            hidden = error.__suppress_context__
            error.__cause__ = None if hidden else _unless_unexpected(context)
        error.__context__ = None
        if error.__cause__ is None:
            return
        error = error.__cause__
    error.__cause__ = error.__context__ = None


def _unless_unexpected(error: BaseException) -> BaseException:
    return error if isinstance(error, FailureError | HandlerError) else _redacted(error)


def _redacted(error: BaseException) -> ApplicationError:
    return ApplicationError("The text of this exception is withheld.", type=type(error).__name__)
