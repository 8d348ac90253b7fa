"""The routes that callers and targets use: start, cancel, poll and the inbox."""

import json
from functools import partial

from aiohttp import web

from nexusgw.gateway import Gateway
from nexusgw.ledger.records import Operation, Outcome
from nexusgw.operations.telling import Telling
from nexusgw.protocol import limits
from nexusgw.protocol.callbacks import Reader
from nexusgw.protocol.completion import read_operation_error, read_result
from nexusgw.protocol.content import Content, preferred_form
from nexusgw.protocol.errors import bad_request, not_found
from nexusgw.protocol.headers import check_headers, for_handler, read_headers
from nexusgw.protocol.http import Response, callback_in
from nexusgw.protocol.links import format_links
from nexusgw.protocol.start import check_name, parse_start, parse_timeout
from nexusgw.telemetry import tracing
from nexusgw.web.access import Access
from nexusgw.web.bodies import for_aiohttp, json_response, read_body
from nexusgw.web.metering import Arrival, Meter
from nexusgw.web.views import callbacks_view, operation_view

# aiohttp's default pattern would refuse names with braces, which Temporal allows.
OPERATION = "/nexus/endpoints/{endpoint}/services/{service:[^/]+}/{operation:[^/]+}"


class NexusRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._operations = gateway.operations
        self._access = access
        self._read_timeout = gateway.settings.limits.read_timeout
        self.answer = Meter(gateway).around(self._answer)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post(OPERATION, self.start),
            web.post(f"{OPERATION}/cancel", self.cancel),
            web.get("/operations/{token}", self.describe),
            web.get("/operations/{token}/result", self.result),
            web.post("/completions/{secret}", self.complete),
        ]

    async def start(self, request: web.Request) -> web.Response:
        path = request.match_info
        arrival = Arrival(
            (path["endpoint"], path["service"], path["operation"]),
            read_headers(request.headers.items()),
            callback_in(request.rel_url.raw_query_string),
            partial(read_body, request, self._read_timeout),
        )
        return for_aiohttp(await self.answer(arrival))

    async def _answer(self, arrival: Arrival) -> Response:
        names, callback_url, body = arrival.names, arrival.callback_url, arrival.body
        principal = await self._access.authenticate(arrival.headers)
        service, name = check_name(names[1], "service"), check_name(names[2], "operation")
        endpoint = await self._access.endpoint_for(principal, names[0], service, name)
        arrival.endpoint = endpoint
        caller = self._access.caller(principal, callback_url)
        start = parse_start(
            check_headers(arrival.headers),
            body if isinstance(body, bytes) else await body(),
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
        principal, path = await self._access.authenticate(request.headers), request.match_info
        headers = check_headers(read_headers(request.headers.items()))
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
            return for_aiohttp(_running(operation, 202))
        reader = Reader(form=preferred_form(request.headers.get("Accept", "")) or operation.form)
        if operation.refused:
            raise await self._operations.refusal(operation, reader)
        return for_aiohttp(_outcome(operation, await self._operations.tell(operation, reader)))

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
        principal = await self._access.authenticate(request.headers)
        return await self._access.operation_for(principal, request.match_info["token"])


def _outcome(operation: Operation, told: Telling) -> Response:
    headers = _about(operation)
    headers["Nexus-Operation-State"] = told.state
    if told.content.type is not None:
        headers["Content-Type"] = told.content.type
    status = 200 if told.state == "succeeded" else 424
    return Response(status, headers, told.content.data)


def _running(operation: Operation, status: int) -> Response:
    headers = {**_about(operation), "Location": f"/operations/{operation.token}"}
    body = json.dumps({"token": operation.token, "state": "running"}).encode()
    return Response(status, {"Content-Type": "application/json", **headers}, body)


def _about(operation: Operation) -> dict[str, str]:
    headers = {"Nexus-Operation-Token": operation.token}
    if operation.links:
        headers["Nexus-Link"] = format_links(operation.links)
    return headers
