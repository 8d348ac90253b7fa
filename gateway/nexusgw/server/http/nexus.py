"""The routes that callers and targets use: start, cancel, poll and the inbox."""

from aiohttp import web

from nexusgw.app.caller import Caller
from nexusgw.base.offload import offload
from nexusgw.base.roles import Role
from nexusgw.engine.rendering import Rendered
from nexusgw.ledger.records import Operation
from nexusgw.protocol import limits
from nexusgw.protocol.content import Content, preferred_form
from nexusgw.protocol.errors import bad_request, not_found
from nexusgw.protocol.headers import check_headers, for_handler, read_headers
from nexusgw.protocol.links import format_links
from nexusgw.protocol.start import StartRequest, callback_in, check_name, parse_start, parse_timeout
from nexusgw.registry.principals import Principal
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response, read_body
from nexusgw.server.http.connection import presence_of
from nexusgw.server.http.metering import ENDPOINT, Meter
from nexusgw.server.http.views import callbacks_view, operation_view, story_view, wait_view
from nexusgw.server.story.reading import read_story
from nexusgw.telemetry import tracing

# aiohttp's default pattern would refuse names with braces, which Temporal allows.
OPERATION = "/nexus/endpoints/{endpoint}/services/{service:[^/]+}/{operation:[^/]+}"


class NexusRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._engine = gateway.engine
        self._access = access
        self._read_timeout = gateway.settings.limits.read_timeout

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post(OPERATION, Meter(self._gateway).around(self.start)),
            web.post(f"{OPERATION}/cancel", self.cancel),
            web.get("/operations/{token}", self.describe),
            web.get("/operations/{token}/result", self.result),
            web.post("/completions/{secret}", self.complete),
        ]

    async def start(self, request: web.Request) -> web.Response:
        principal, path = await self._access.authenticate(request.headers), request.match_info
        service = check_name(path["service"], "service")
        name = check_name(path["operation"], "operation")
        endpoint = await self._access.endpoint_for(principal, path["endpoint"], service, name)
        request[ENDPOINT] = endpoint
        callback_url = callback_in(request.rel_url.raw_query_string)
        caller = self._access.caller(principal, callback_url)
        start = await self._read_start(request, caller, callback_url)
        started = await self._engine.start(
            endpoint, service, name, caller, start, presence_of(request)
        )
        if started.outcome is None:
            return _running(started.operation, 201)
        response = _outcome(started.operation, started.outcome)
        if started.replayed:
            response.headers["Idempotent-Replayed"] = "true"
        return response

    async def cancel(self, request: web.Request) -> web.Response:
        principal, path = await self._access.authenticate(request.headers), request.match_info
        headers = check_headers(read_headers(request.headers.items()))
        token = headers.get("nexus-operation-token") or request.query.get("token")
        if not token:
            raise bad_request("Send the operation's token in the Nexus-Operation-Token header.")
        operation = await self._access.operation_for(principal, token, "operator")
        endpoint, route = await self._gateway.registry.find(path["endpoint"]), operation.route
        asked = (endpoint and endpoint.id, path["service"], path["operation"])
        if asked != (route.endpoint_id, route.service, route.operation):
            raise not_found("This token belongs to another endpoint, service or operation.")
        with tracing.working_on(operation, "cancel"):
            await self._engine.cancel(operation, for_handler(headers))
        if not principal.owns(operation.caller):
            await self._gateway.audit.note(principal.actor, "operation.cancel", operation.token)
        return web.Response(status=202)

    async def describe(self, request: web.Request) -> web.Response:
        principal, operation = await self._named(request, "viewer")
        wait = await self._engine.waits.of(operation)
        waiting = {"waiting_for": wait_view(wait, operation, names_others=principal.has("viewer"))}
        deliveries = await self._gateway.ledger.outbox.of(operation.id)
        callbacks = callbacks_view(operation, deliveries)
        view = {**operation_view(operation), **waiting, "callbacks": callbacks}
        if principal.has("viewer"):  # It holds operators' names and notes.
            view["story"] = story_view(await read_story(self._gateway, operation))
        return json_response(view)

    async def result(self, request: web.Request) -> web.Response:
        wait = request.query.get("wait", "")
        seconds = parse_timeout(f"{wait}s" if wait.isdecimal() else wait, "wait") or 0
        principal, operation = await self._named(request, "operator")
        await self._access.require_payloads(principal, operation)
        operation = await self._engine.wait(
            operation, min(seconds, limits.WAIT_SECONDS), presence_of(request)
        )
        if operation.outcome is None:
            return _running(operation, 202)
        if not principal.owns(operation.caller):
            await self._gateway.audit.note_read(principal.actor, operation.token, "outcome")
        form = preferred_form(request.headers.get("Accept", "")) or operation.form
        return _outcome(operation, await self._engine.outcome(operation, form))

    async def complete(self, request: web.Request) -> web.Response:
        operation = await self._gateway.ledger.by_inbox(request.match_info["secret"])
        if operation is None:
            raise not_found("No operation has this completion URL.")
        body = await read_body(request, self._read_timeout, operation.caller)
        content = Content(request.headers.get("Content-Type"), body)
        state = request.headers.get("Nexus-Operation-State", "").lower()
        target = await self._gateway.targets.behind(operation)
        outcome = await offload(
            operation.caller, len(body), lambda: target.read_completion(operation, state, content)
        )
        if outcome is None:  # Only a report of progress.
            return web.Response()
        with tracing.working_on(operation, "complete"):
            await self._engine.complete(operation, outcome)
            tracing.ended(outcome.state, failed=False)
        return web.Response()

    async def _read_start(
        self, request: web.Request, caller: Caller, callback_url: str | None
    ) -> StartRequest:
        headers = check_headers(read_headers(request.headers.items()))
        body = await read_body(request, self._read_timeout, caller)
        from_temporal = caller.namespace is not None
        return await offload(
            caller,
            len(body),
            lambda: parse_start(headers, body, callback_url, from_temporal=from_temporal),
        )

    async def _named(self, request: web.Request, role: Role) -> tuple[Principal, Operation]:
        principal = await self._access.authenticate(request.headers)
        token = request.match_info["token"]
        return principal, await self._access.operation_for(principal, token, role)


def _outcome(operation: Operation, outcome: Rendered) -> web.Response:
    headers = _about(operation)
    headers["Nexus-Operation-State"] = outcome.state
    headers.update(outcome.headers)
    status = 200 if outcome.state == "succeeded" else 424
    return web.Response(status=status, headers=headers, body=outcome.content.data)


def _running(operation: Operation, status: int) -> web.Response:
    headers = {**_about(operation), "Location": f"/operations/{operation.token}"}
    return json_response({"token": operation.token, "state": "running"}, status, headers)


def _about(operation: Operation) -> dict[str, str]:
    headers = {"Nexus-Operation-Token": operation.token}
    if operation.links and (links := format_links(operation.links)):
        headers["Nexus-Link"] = links
    return headers
