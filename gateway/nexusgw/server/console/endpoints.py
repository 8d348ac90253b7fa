"""The catalogue, and the box that calls an operation."""

import json
import secrets
import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import msgspec
from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.base.settings import Settings
from nexusgw.engine.display import show_outcome
from nexusgw.protocol.errors import StillRunning
from nexusgw.protocol.failures import Refusal
from nexusgw.protocol.start import check_name
from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.catalogue.listing import services_of
from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import failure_of, redirect
from nexusgw.server.console.visit import Visit
from nexusgw.server.http.views import endpoint_view
from nexusgw_services import SERVICES


@dataclass(frozen=True, slots=True)
class _Box:
    """What the form holds."""

    service: str
    operation: str
    body: str
    request_id: str

    def curl(self, settings: Settings, endpoint: Endpoint) -> str:
        names = (quote(name, safe="") for name in (self.service, self.operation))
        address = "/".join((settings.url, "nexus/endpoints", endpoint.name, "services", *names))
        body = self.body.strip()
        with suppress(ValueError, RecursionError):
            body = msgspec.json.format(body, indent=0)
        words = [f"curl -i {shlex.quote(address)}"]
        if settings.keys_required:
            words.append('-H "Authorization: Bearer $NEXUSGW_KEY"')
        if self.request_id:
            words.append(f"-H {shlex.quote(f'Idempotency-Key: {self.request_id}')}")
        words += ["-H 'Content-Type: application/json'", f"--data-raw {shlex.quote(body)}"]
        return " \\\n  ".join(words)


async def listing(visit: Visit) -> web.Response:
    gateway = visit.gateway
    views = [endpoint_view(gateway, endpoint) for endpoint in gateway.registry.all()]
    return visit.page("endpoints", endpoints=views)


async def catalogue(visit: Visit) -> web.Response:
    return await _page(visit, await _endpoint(visit), None)


async def call(visit: Visit) -> web.Response:
    """The form brings its request ID, so a reload or a double click is a replay."""
    endpoint = await _endpoint(visit)
    box = _Box(
        check_name(visit.required("service"), "service"),
        check_name(visit.required("operation"), "operation"),
        visit.form.get("body", ""),
        visit.form.get("request_id", "").strip(),
    )
    if "only_curl" in visit.form:
        return await _page(visit, endpoint, box)
    subject = f"{endpoint.name}/{box.service}/{box.operation}"
    await visit.audit("operation.call", subject, request_id=box.request_id)
    try:
        reply = await visit.start(endpoint, box.service, box.operation, box.body, box.request_id)
    except StillRunning as running:
        return redirect(url(f"/operations/{running.token}"))
    except (HandlerError, Refusal) as error:
        status, message = failure_of(error)
        return await _page(visit, endpoint, box, status, refusal=message)
    if (outcome := reply.operation.outcome) is None:
        return redirect(url(f"/operations/{reply.operation.token}"))
    text = await show_outcome(visit.gateway.targets.of(endpoint), reply.operation, outcome)
    return await _page(visit, endpoint, box, reply=reply, outcome=text)


async def _endpoint(visit: Visit) -> Endpoint:
    return await visit.gateway.registry.resolve(visit.request.match_info["endpoint"])


async def _page(
    visit: Visit, endpoint: Endpoint, box: _Box | None, status: int = 200, **answer: Any
) -> web.Response:
    gateway, trouble = visit.gateway, None
    try:
        services = await services_of(gateway, endpoint)
    except HandlerError as error:  # A gRPC server that is down lists nothing.
        services, trouble = [], error.message
    # The app's own services come before the built-in ones.
    services.sort(key=lambda service: service["name"] in SERVICES)
    offered = {(s["name"], o["name"]): o for s in services for o in s["operations"]}
    if box is None:
        asked = visit.query.get("service", ""), visit.query.get("operation", "")
        names = asked if any(asked) else next(iter(offered), asked)
        example = offered[names]["example"] if names in offered else None
        body = "" if example is None else json.dumps(example, indent=2, ensure_ascii=False)
        box = _Box(names[0], names[1], body, _new_request_id())
    return visit.page(
        "endpoint",
        status,
        endpoint=endpoint_view(gateway, endpoint),
        services=services,
        trouble=trouble,
        chosen=offered.get((box.service, box.operation)),
        box=box,
        curl=box.curl(gateway.settings, endpoint),
        # After an error the same ID stays, since the work may have begun under it.
        request_id=_new_request_id() if "reply" in answer else box.request_id,
        code=status,
        **answer,
    )


def _new_request_id() -> str:
    return f"console-{secrets.token_hex(6)}"
