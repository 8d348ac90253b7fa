"""What a caller is told of an exception, whichever way the call came."""

from nexusrpc import HandlerError
from pydantic import ValidationError
from temporalio.api.failure.v1 import Failure
from temporalio.service import RPCError

from nexusgw.base.log import log_fault
from nexusgw.base.tasks import Outage
from nexusgw.protocol import errors
from nexusgw.protocol.failures import Refusal, handler_failure


def failure_of(error: BaseException) -> Failure:
    """Always a handler error."""
    return error.failure if isinstance(error, Refusal) else handler_failure(_handler_error(error))


def _handler_error(error: BaseException) -> HandlerError:
    match error:
        case HandlerError():
            return error
        case Outage():
            return errors.unavailable(f"{error}. Send the same request again.")
        case ValidationError():
            return errors.bad_request(f"Invalid input: {errors.describe_invalid(error)}.")
        case RPCError():
            return errors.unavailable(f"Temporal did not do as asked ({error.status.name}).")
    return errors.internal(f"Internal error ({log_fault('A request failed', error)}).")
