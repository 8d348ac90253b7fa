"""The one place where errors become HTTP.

Every error reply is a Nexus handler error, whoever raised it: Temporal retries a status that it
does not know for ever, unless the body says otherwise.
"""

import math

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from nexusrpc import HandlerError
from pydantic import ValidationError
from temporalio.service import RPCError

from nexusgw.base.log import log_fault
from nexusgw.base.tasks import Outage
from nexusgw.protocol import errors, failures, limits

_TOO_LARGE = f"The body may take at most {limits.BODY_BYTES} bytes, after decompression."
_MALFORMED = (
    f"The request is not valid HTTP, or is past a limit: {limits.HEADER_COUNT} headers, and "
    f"{limits.HEADER_BYTES} bytes for each of them and for the URL."
)


@web.middleware
async def errors_as_http(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Exception as error:
        return error_response(error)


def error_response(error: BaseException) -> web.Response:
    headers = {}
    if isinstance(error, failures.Refusal):
        failure = error.failure
        if error.replayed:
            headers["Idempotent-Replayed"] = "true"
    else:
        failure = failures.handler_failure(_as_handler_error(error))
    status = failures.status_of(failure)
    if isinstance(error, web.HTTPException):
        status = error.status
        headers = {name: error.headers[name] for name in ("Allow",) if name in error.headers}
    if isinstance(error, errors.Overloaded):
        headers["Retry-After"] = str(math.ceil(error.retry_after))
    elif isinstance(error, errors.StillRunning):
        headers["Nexus-Operation-Token"] = error.token
    elif status == 401:
        headers["WWW-Authenticate"] = 'Bearer realm="nexusgw"'
    headers["Content-Type"] = "application/json"
    headers["Nexus-Request-Retryable"] = "true" if failures.is_retryable(failure) else "false"
    return web.Response(status=status, headers=headers, body=failures.write_handler_error(failure))


def _as_handler_error(error: BaseException) -> HandlerError:
    match error:
        case HandlerError():
            return error
        case Outage():
            return errors.unavailable(f"{error}. Send the same request again.")
        case ValidationError():
            return errors.bad_request(f"Invalid input: {errors.describe_invalid(error)}.")
        case RPCError():
            return errors.unavailable(f"Temporal did not do as asked ({error.status.name}).")
        case web.HTTPNotFound():
            return errors.not_found(
                "No such route. A call is a POST to "
                "/nexus/endpoints/{endpoint}/services/{service}/{operation}."
            )
        case web.HTTPMethodNotAllowed():
            return errors.bad_request(f"Use {' or '.join(sorted(error.allowed_methods))} here.")
        case web.HTTPRequestEntityTooLarge():
            return errors.bad_request(_TOO_LARGE)
        case web.RequestPayloadError():
            return errors.bad_request("The body is cut short, or its chunks are malformed.")
        case HttpProcessingError() | web.HTTPClientError():
            return errors.bad_request(_MALFORMED)
        case ConnectionError():
            return errors.request_timeout("The connection broke before the body had arrived.")
    return errors.internal(f"Internal error ({log_fault('A request failed', error)}).")
