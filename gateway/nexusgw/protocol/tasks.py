"""Nexus tasks: a start or a cancel as a Temporal task queue hands it out, and the answers."""

import json
from collections.abc import Iterable

from nexusrpc import Link
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure
from temporalio.api.nexus import v1 as nexus

from nexusgw.protocol.callbacks import Callback, Reader
from nexusgw.protocol.content import NULL, encoding_of, make_payload
from nexusgw.protocol.failures import application_failure, canceled_failure, write_operation_error
from nexusgw.protocol.headers import Headers
from nexusgw.protocol.links import sendable
from nexusgw.protocol.start import StartRequest, start_request


def headers_of(task: nexus.Request) -> Headers:
    """Temporal sends `Request-Timeout` twice, in two letter cases, so repeats are not joined."""
    return {name.lower(): value for name, value in task.header.items()}


def read_start(task: nexus.Request) -> StartRequest:
    start = task.start_operation
    payload = start.payload if start.HasField("payload") else make_payload(NULL)
    old_failures = not task.capabilities.temporal_failure_responses
    reader = Reader(temporal=True, form=encoding_of(payload), old_failures=old_failures)
    callback = Callback(start.callback, dict(start.callback_header), reader)
    headers = {**headers_of(task), "nexus-request-id": start.request_id}
    for name in ("operation-timeout", "request-timeout"):
        # Temporal takes off the time that the task spent in its queue, which may be all and more.
        if headers.get(name, "").startswith("-"):
            headers[name] = "0ms"
    return start_request(
        headers,
        payload,
        tuple(Link(link.url, link.type) for link in start.links),
        callback if start.callback else None,
        reader,
        called_as=task.endpoint or None,
    )


def succeeded(result: Payload, links: Iterable[Link]) -> nexus.Response:
    success = nexus.StartOperationResponse.Sync(payload=result, links=_links(links))
    return nexus.Response(start_operation=nexus.StartOperationResponse(sync_success=success))


def started(token: str, links: Iterable[Link]) -> nexus.Response:
    success = nexus.StartOperationResponse.Async(operation_token=token, links=_links(links))
    return nexus.Response(start_operation=nexus.StartOperationResponse(async_success=success))


def unsuccessful(state: str, failure: Failure, *, old_form: bool) -> nexus.Response:
    if old_form:
        error = nexus.UnsuccessfulOperationError(operation_state=state, failure=_old_form(failure))
        return nexus.Response(start_operation=nexus.StartOperationResponse(operation_error=error))
    return nexus.Response(
        start_operation=nexus.StartOperationResponse(failure=_implying(state, failure))
    )


def cancel_accepted() -> nexus.Response:
    return nexus.Response(cancel_operation=nexus.CancelOperationResponse())


def old_handler_error(failure: Failure) -> nexus.HandlerError:
    """For a server before 1.31, which would wrap a handler error in a second one."""
    info = failure.nexus_handler_failure_info
    cause = failure.cause if failure.HasField("cause") else Failure(message=failure.message)
    return nexus.HandlerError(
        error_type=info.type, retry_behavior=info.retry_behavior, failure=_old_form(cause)
    )


def _implying(state: str, failure: Failure) -> Failure:
    """This answer has no field for the state. Temporal reads it from the failure's kind."""
    if failure.HasField("canceled_failure_info") == (state == "canceled"):
        return failure
    if state == "canceled":
        wrapper = canceled_failure(failure.message)
    else:
        wrapper = application_failure("OperationError", failure.message)
    wrapper.cause.CopyFrom(failure)
    return wrapper


def _old_form(failure: Failure) -> nexus.Failure:
    wire = json.loads(write_operation_error("failed", failure, old_form=True))
    details = json.dumps(wire["details"]).encode()
    return nexus.Failure(message=wire["message"], metadata=wire["metadata"], details=details)


def _links(links: Iterable[Link]) -> list[nexus.Link]:
    return [nexus.Link(url=link.url, type=link.type) for link in sendable(links)]
