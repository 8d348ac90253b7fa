"""The `http` target."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from functools import partial

from temporalio.api.common.v1 import Payload

from nexusgw.app.caller import Caller
from nexusgw.base.offload import offload
from nexusgw.base.settings import Settings
from nexusgw.ledger.identifiers import downstream_id
from nexusgw.ledger.records import Operation, Outcome, Route, Started
from nexusgw.outbound.client import NotAllowed, OutboundClient, Reply, Unreachable
from nexusgw.protocol.content import Content, json_payload
from nexusgw.protocol.errors import (
    NotReached,
    OutcomeUnknown,
    bad_request,
    internal,
    not_implemented,
    unavailable,
)
from nexusgw.protocol.failures import is_retryable
from nexusgw.registry.targets import HttpSpec
from nexusgw.targets.http import replies
from nexusgw.targets.http.offer import Offer, offer_of
from nexusgw.targets.http.requests import request_for
from nexusgw.targets.http.resources import JSON_TYPE, Resource, RestRequest
from nexusgw.targets.http.service import RestService
from nexusgw.targets.http.work import Work
from nexusgw.targets.target import Call, Described, Finished, Retry, Signature, StartResult, Target

# A proxy also sends 503 after a request has reached the service, and some frameworks send 408
# when a handler is slow. Only these two say that the request was turned away.
_TURNED_AWAY = (425, 429)
# A 409 may mean that an earlier request with the same idempotency key is still running. The other
# two are given before that key is looked at.
_SILENT_ON_EARLIER_ATTEMPTS = (401, 403, 409)
_NO_INBOX = (
    "The service reports this operation's end by a callback, and this gateway has no inbox for it. "
    "The service was not called. Set public_url and leave inbox on, or declare poll instead."
)


@dataclass(frozen=True, slots=True)
class _Ready:
    resource: Resource
    input: Payload
    request: RestRequest


class HttpTarget(Target):
    remote = True

    def __init__(self, spec: HttpSpec, outbound: OutboundClient, settings: Settings) -> None:
        self._spec = spec
        self._settings = settings
        self._service = RestService(spec, outbound)
        self._work = Work(spec, self._service, outbound)
        self._reading: asyncio.Task[Offer] | None = None

    async def describe(self) -> list[Signature]:
        return [
            Signature(
                service=name.partition("/")[0],
                operation=name.partition("/")[2],
                doc=resource.description or f"{resource.method} {resource.path}",
                input=Described(resource.input, partial(_try_input, resource)),
                output=Described({} if resource.declared.goes_on else resource.output),
                asynchronous=resource.declared.goes_on,
            )
            for name, resource in (await self._offer()).resources.items()
        ]

    async def left_out(self) -> Mapping[str, str]:
        return (await self._offer()).left_out

    async def check(self, route: Route) -> None:
        (await self._offer()).named(route.service, route.operation)

    async def prepare(self, route: Route, decoded: Payload, caller: Caller) -> _Ready:
        resource = (await self._offer()).named(route.service, route.operation)
        stand_in = None
        if resource.declared.callback is not None:
            if not self._settings.has_inbox(polled=caller.polled):
                raise not_implemented(_NO_INBOX)
            stand_in = f"{self._settings.url}/completions/"  # The operation does not exist yet.
        return _Ready(resource, decoded, await _request(resource, decoded, stand_in, caller))

    async def start(self, call: Call) -> StartResult:
        ready: _Ready = call.value
        resource, request, operation = ready.resource, ready.request, call.operation
        if resource.declared.callback is not None:
            request = await _request(resource, ready.input, call.inbox_url, operation.caller)
        url = self._spec.url + request.path
        try:
            reply = await self._service.send(
                resource.method,
                url,
                request.content,
                timeout=operation.terms.handler_timeout / 1000,
                theirs=call.headers,
                idempotency_key=downstream_id(operation),
            )
        except NotAllowed as error:
            raise NotReached(bad_request(f"The service was not called: {error}.")) from None
        except Unreachable as error:
            fault = unavailable(f"The service is unavailable: {error}.")
            if not error.maybe_sent:
                raise NotReached(fault) from None
            return Retry.of(fault, certain=resource.is_safe)

        content = _hiding(operation, Content(reply.headers.get("Content-Type"), reply.body))
        if not 200 <= reply.status < 300:
            return _refused(operation, resource, reply, content)
        if reply.truncated:
            raise OutcomeUnknown(f"the service's {reply.status} reply is over 4 MiB")
        result = await offload(
            operation.caller, len(content.data), lambda: replies.read_result(content)
        )
        if not resource.declared.goes_on:
            return Finished(Outcome.success(result))
        begun = self._work.begun(resource.declared, ready.input, call.headers, url, reply, result)
        return begun if isinstance(begun, Started) else Finished(begun)

    async def cancel(self, operation: Operation) -> None:
        if (declared := self._spec.operations.get(_name(operation))) is None:
            raise not_implemented("The operation is no longer declared.")
        await self._work.cancel(operation, declared)

    async def look_up(self, operation: Operation) -> Outcome | None:
        declared = self._spec.operations.get(_name(operation))
        if declared is None or declared.poll is None or operation.look_up is None:
            return None
        return await self._work.look_up(operation, declared.poll)

    def read_completion(self, operation: Operation, state: str, content: Content) -> Outcome | None:
        declared = self._spec.operations.get(_name(operation))
        if declared is None or declared.callback is None:
            raise internal("The operation no longer declares a callback, so none can be read.")
        # Whatever it is labeled: `curl -d` calls JSON a form.
        result = replies.read_result(_hiding(operation, Content(JSON_TYPE, content.data)))
        states = declared.callback
        if states.state is None:
            return Outcome.success(result)
        if replies.state_in(result, states) is None:
            raise bad_request(f"The body must be JSON with the work's state at {states.state!r}.")
        return replies.ending(result, states)

    async def _offer(self) -> Offer:
        if self._reading is None:
            self._reading = asyncio.create_task(asyncio.to_thread(offer_of, self._spec))
        return await asyncio.shield(self._reading)


def _request(
    resource: Resource, input: Payload, inbox_url: str | None, caller: Caller
) -> Awaitable[RestRequest]:
    return offload(caller, len(input.data), lambda: request_for(resource, input, inbox_url))


def _try_input(resource: Resource, value: object) -> None:
    stand_in = "https://gateway/completions/" if resource.declared.callback else None
    request_for(resource, json_payload(value), stand_in)


def _refused(
    operation: Operation, resource: Resource, reply: Reply, content: Content
) -> StartResult:
    if reply.status == 303 and not resource.is_safe:
        raise OutcomeUnknown("the service answered 303, which may mean that it did the work")
    failure = replies.refusal(reply.status, content)
    if is_retryable(failure):
        return Retry(failure, resource.is_safe or reply.status in _TURNED_AWAY, reply.retry_after)
    if reply.status in _SILENT_ON_EARLIER_ATTEMPTS and operation.may_have_worked:
        fault = unavailable(
            f"{failure.message.rstrip('.')}. An earlier attempt may have reached it."
        )
        return Retry.of(fault, certain=False)
    return Finished(Outcome.of_failure(failure))


def _hiding(operation: Operation, content: Content) -> Content:
    """A service may repeat its callback URL, whose secret is not for callers."""
    secret = operation.inbox.encode()
    return Content(content.type, content.data.replace(secret, b"*" * len(secret)))


def _name(operation: Operation) -> str:
    return f"{operation.route.service}/{operation.route.operation}"
