"""The routes that callers and targets use: start, cancel, poll and the inbox."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web

from nexusgw.gateway import Gateway
from nexusgw.ledger.records import Operation, Outcome
from nexusgw.operations.telling import Telling
from nexusgw.protocol import limits
from nexusgw.protocol.callbacks import Reader
from nexusgw.protocol.completion import read_operation_error, read_result
from nexusgw.protocol.content import Content, preferred_form
from nexusgw.protocol.errors import bad_request, not_found
from nexusgw.protocol.headers import for_handler, read_headers
from nexusgw.protocol.links import format_links
from nexusgw.protocol.start import check_name, parse_start, parse_timeout
from nexusgw.telemetry import tracing
from nexusgw.web.access import Access
from nexusgw.web.bodies import json_response, read_body
from nexusgw.web.metering import ENDPOINT, Meter, Names
from nexusgw.web.quick_response import QuickResponse
from nexusgw.web.views import callbacks_view, operation_view

# aiohttp's default pattern would refuse names with braces, which Temporal allows.
OPERATION = "/nexus/endpoints/{endpoint}/services/{service:[^/]+}/{operation:[^/]+}"
_PLAIN_START = re.compile(
    r"/nexus/endpoints/([\w-]+)/services/(\w[\w.-]*)/(\w[\w.-]*)(?:\?.*)?", re.ASCII
)

Dispatch = Callable[[Any], Awaitable[web.StreamResponse]]


class NexusRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._operations = gateway.operations
        self._access = access
        self._read_timeout = gateway.settings.limits.read_timeout
        self._metered_start = Meter(gateway).around(self._start)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post(OPERATION, self.start),
            web.post(f"{OPERATION}/cancel", self.cancel),
            web.get("/operations/{token}", self.describe),
            web.get("/operations/{token}/result", self.result),
            web.post("/completions/{secret}", self.complete),
        ]

    def ahead_of(self, router: Dispatch) -> Dispatch:
        """Take the usual start past aiohttp's router and middleware, a tenth of its cost."""

        def dispatch(request: web.Request) -> Awaitable[web.StreamResponse]:
            plain = _PLAIN_START.fullmatch(request.raw_path)
            if plain and request.method == "POST" and "Expect" not in request.headers:
                return self._metered_start(request, (plain[1], plain[2], plain[3]))
            return router(request)

        return dispatch

    async def start(self, request: web.Request) -> web.Response:
        path = request.match_info
        names = (path["endpoint"], path["service"], path["operation"])
        return await self._metered_start(request, names)

    async def _start(self, request: web.Request, names: Names) -> web.Response:
        principal = await self._access.authenticate(request)
        service, name = check_name(names[1], "service"), check_name(names[2], "operation")
        endpoint = await self._access.endpoint_for(principal, names[0], service, name)
        request[ENDPOINT] = endpoint
        callback_url = request.query.get("callback") if "?" in request.raw_path else None
        caller = self._access.caller(principal, callback_url)
        start = parse_start(
            read_headers(request.headers.items()),
            await read_body(request, self._read_timeout),
            callback_url,
            from_temporal=caller.namespace is not None,
        )
        reply = await self._operations.start(endpoint, service, name, caller, start)
        if not reply.inline:
            return _running(reply.operation, 201)
        response = _outcome(
            reply.operation, await self._operations.tell(reply.operation, start.reader)
        )
        if reply.replayed:
            response.headers["Idempotent-Replayed"] = "true"
        return response

    async def cancel(self, request: web.Request) -> web.Response:
        principal, path = await self._access.authenticate(request), request.match_info
        headers = read_headers(request.headers.items())
        token = headers.get("nexus-operation-token") or request.query.get("token")
        if not token:
            raise bad_request("Send the operation's token in the Nexus-Operation-Token header.")
        operation = await self._access.operation_for(principal, token)
        endpoint, route = await self._gateway.registry.find(path["endpoint"]), operation.route
        asked = (endpoint and endpoint.id, path["service"], path["operation"])
        if asked != (route.endpoint_id, route.service, route.operation):
            raise not_found("This token belongs to another endpoint, service or operation.")
        with tracing.working_on(operation, "cancel"):
            await self._operations.cancel(operation, for_handler(headers))
        return web.Response(status=202)

    async def describe(self, request: web.Request) -> web.Response:
        operation = await self._named(request)
        deliveries = await self._gateway.store.outbox.of(operation.id)
        callbacks = callbacks_view(operation, deliveries)
        return json_response({**operation_view(operation), "callbacks": callbacks})

    async def result(self, request: web.Request) -> web.Response:
        wait = request.query.get("wait", "")
        seconds = parse_timeout(f"{wait}s" if wait.isdecimal() else wait, "wait") or 0
        operation = await self._named(request)
        operation = await self._operations.wait(operation, min(seconds, limits.WAIT_SECONDS))
        if operation.outcome is None:
            return _running(operation, 202)
        reader = Reader(form=preferred_form(request.headers.get("Accept", "")) or operation.form)
        if operation.refused:
            raise await self._operations.refusal(operation, reader)
        return _outcome(operation, await self._operations.tell(operation, reader))

    async def complete(self, request: web.Request) -> web.Response:
        operation = await self._operations.at_inbox(request.match_info["secret"])
        body = await read_body(request, self._read_timeout)
        state = request.headers.get("Nexus-Operation-State", "").lower()
        if state == "succeeded":
            outcome = Outcome.success(
                read_result(Content(request.headers.get("Content-Type"), body))
            )
        else:
            canceled, failure = read_operation_error(state, body)
            outcome = Outcome.of_failure(failure, "canceled" if canceled else "failed")
        with tracing.working_on(operation, "complete"):
            await self._operations.complete(operation, outcome)
            tracing.ended(outcome.state, failed=False)
        return web.Response()

    async def _named(self, request: web.Request) -> Operation:
        principal = await self._access.authenticate(request)
        return await self._access.operation_for(principal, request.match_info["token"])


def _outcome(operation: Operation, told: Telling) -> web.Response:
    headers = _about(operation)
    headers["Nexus-Operation-State"] = told.state
    if told.content.type is not None:
        headers["Content-Type"] = told.content.type
    status = 200 if told.state == "succeeded" else 424
    return QuickResponse(status=status, headers=headers, body=told.content.data)


def _running(operation: Operation, status: int) -> web.Response:
    headers = {**_about(operation), "Location": f"/operations/{operation.token}"}
    return json_response({"token": operation.token, "state": "running"}, status, headers)


def _about(operation: Operation) -> dict[str, str]:
    headers = {"Nexus-Operation-Token": operation.token}
    if operation.links:
        headers["Nexus-Link"] = format_links(operation.links)
    return headers
