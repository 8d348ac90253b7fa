"""The one place where errors become HTTP.

Every error reply is a Nexus handler error, whoever raised it: Temporal retries a status that it
does not know for ever, unless the body says otherwise.
"""

import math
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.http import HttpProcessingError

from nexusgw.protocol import errors, failures, limits
from nexusgw.server.failures import failure_of

_TOO_LARGE = f"The body may take at most {limits.BODY_BYTES} bytes, after decompression."
_MALFORMED = (
    f"The request is not valid HTTP, or is past a limit: {limits.HEADER_COUNT} headers, and "
    f"{limits.HEADER_BYTES} bytes for each of them and for the URL."
)


async def errors_as_http(
    handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]], request: web.BaseRequest
) -> web.StreamResponse:
    try:
        return await handler(request)
    except Exception as error:
        return error_response(error)


def error_response(error: BaseException) -> web.Response:
    headers = {}
    failure = failure_of(_in_nexus_terms(error))
    if isinstance(error, failures.Refusal) and error.replayed:
        headers["Idempotent-Replayed"] = "true"
    status = failures.status_of(failure)
    if isinstance(error, web.HTTPException):
        status = error.status
        headers = {name: error.headers[name] for name in ("Allow",) if name in error.headers}
    if isinstance(error, errors.Overloaded | failures.Refusal) and error.retry_after:
        headers["Retry-After"] = str(math.ceil(error.retry_after))
    elif isinstance(error, errors.StillRunning):
        headers["Nexus-Operation-Token"] = error.token
    elif status == 401:
        headers["WWW-Authenticate"] = 'Bearer realm="nexusgw"'
    headers["Content-Type"] = "application/json"
    headers["Nexus-Request-Retryable"] = "true" if failures.is_retryable(failure) else "false"
    return web.Response(status=status, headers=headers, body=failures.write_handler_error(failure))


def _in_nexus_terms(error: BaseException) -> BaseException:
    match error:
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
    return error
