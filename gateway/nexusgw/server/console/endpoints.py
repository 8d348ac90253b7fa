"""The catalogue, and the box that calls an operation."""

import json
import secrets
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

import msgspec
from aiohttp import web
from nexusrpc import HandlerError
from temporalio.api.failure.v1 import Failure

from nexusgw.base.settings import Settings
from nexusgw.engine.display import show_outcome
from nexusgw.ledger.records import Operation, Phase
from nexusgw.protocol.errors import RequestIdReused, StillRunning
from nexusgw.protocol.failures import Refusal, explained, is_retryable, status_of
from nexusgw.protocol.start import check_name
from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.catalogue.listing import services_of
from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import redirect
from nexusgw.server.console.visit import Visit
from nexusgw.server.failures import failure_of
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


@dataclass(frozen=True, slots=True)
class _Answer:
    operation: Operation | None
    """None if the call was refused before anything was stored."""
    error: Failure | None = None
    replayed: bool = False
    reused: bool = False
    """The request ID belongs to an earlier call, with another input."""

    @property
    def status(self) -> int:
        return status_of(self.error) if self.error else 200

    @property
    def message(self) -> str:
        return explained(self.error) if self.error else ""

    @property
    def retryable(self) -> bool:
        return self.error is not None and is_retryable(self.error)

    @property
    def in_doubt(self) -> bool:
        """The work may have been done, so only the person may choose a new request ID."""
        operation = self.operation
        if operation is None or operation.state == "succeeded":
            return False
        outcome = operation.outcome
        kind = outcome.failure.application_failure_info.type if outcome else ""
        return operation.may_have_worked or kind in ("OutcomeUnknown", "OperationTimeout")

    @property
    def is_over(self) -> bool:
        """The next call from the box is another call."""
        closed = self.operation is not None and self.operation.outcome is not None
        return closed and not self.in_doubt and not self.reused


async def listing(visit: Visit) -> web.Response:
    gateway = visit.gateway
    views = [endpoint_view(gateway, endpoint) for endpoint in gateway.registry.all()]
    return visit.page("endpoints", endpoints=views)


async def catalogue(visit: Visit) -> web.Response:
    """With `answer`, the page as a call left it. That is where Back and a reload lead."""
    endpoint, token = await _endpoint(visit), visit.query.get("answer")
    if token is None or (operation := await visit.gateway.ledger.by_token(token)) is None:
        return await _page(visit, endpoint, None, None)
    error = Failure.FromString(operation.error) if operation.error else None
    if operation.refused and operation.outcome:
        error = operation.outcome.failure
    return await _page(visit, endpoint, None, _Answer(operation, error))


async def call(visit: Visit) -> web.Response:
    """The form brings its request ID, so a double click is a replay."""
    endpoint = await _endpoint(visit)
    box = _Box(
        check_name(visit.required("service"), "service"),
        check_name(visit.required("operation"), "operation"),
        visit.form.get("body", ""),
        visit.form.get("new_request_id") or visit.form.get("request_id", "").strip(),
    )
    if "only_curl" in visit.form:
        return await _page(visit, endpoint, box, None)
    try:
        answer = await _call(visit, endpoint, box)
        if answer.reused and _did_nothing(answer) and visit.form.get("corrects") == box.request_id:
            box = replace(box, request_id=f"console-{visit.required('form_id')}")
            answer = await _call(visit, endpoint, box)
    except StillRunning as running:
        return redirect(url(f"/operations/{running.token}"))
    if answer.operation and not answer.operation.outcome and not answer.error:
        return redirect(url(f"/operations/{answer.operation.token}"))
    return await _page(visit, endpoint, box, answer)


async def _call(visit: Visit, endpoint: Endpoint, box: _Box) -> _Answer:
    subject = f"{endpoint.name}/{box.service}/{box.operation}"
    await visit.audit("operation.call", subject, request_id=box.request_id)
    try:
        reply = await visit.start(endpoint, box.service, box.operation, box.body, box.request_id)
    except StillRunning:
        raise
    except (HandlerError, Refusal) as error:
        named = await visit.operations_named(endpoint, box.service, box.operation, box.request_id)
        operation = next((found for found in named if found.caller == visit.caller), None)
        replayed = isinstance(error, Refusal) and error.replayed
        return _Answer(operation, failure_of(error), replayed, isinstance(error, RequestIdReused))
    return _Answer(reply.operation, replayed=reply.replayed)


def _did_nothing(answer: _Answer) -> bool:
    """Whether the earlier call ended in a retryable error, and nobody will try it again."""
    earlier = answer.operation
    if earlier is None or answer.in_doubt:
        return False
    return earlier.phase is Phase.RELEASED and earlier.accepted_at is None


async def _endpoint(visit: Visit) -> Endpoint:
    return await visit.gateway.registry.resolve(visit.request.match_info["endpoint"])


async def _page(
    visit: Visit, endpoint: Endpoint, box: _Box | None, answer: _Answer | None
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
        called = answer and answer.operation
        request_id = called.request_id if called else visit.query.get("request_id")
        box = _Box(names[0], names[1], body, request_id or _new_request_id())
    operation, outcome = answer and answer.operation, None
    if answer and not answer.error and operation and operation.outcome:
        target = await gateway.targets.behind(operation)
        outcome = await show_outcome(target, operation, operation.outcome)
    return visit.page(
        "endpoint",
        answer.status if answer and visit.form else 200,
        endpoint=endpoint_view(gateway, endpoint),
        public_url=gateway.settings.url,
        services=services,
        trouble=trouble,
        chosen=offered.get((box.service, box.operation)),
        box=box,
        curl=box.curl(gateway.settings, endpoint),
        request_id=_new_request_id() if answer and answer.is_over else box.request_id,
        answer=answer,
        outcome=outcome,
    )


def _new_request_id() -> str:
    return f"console-{secrets.token_hex(6)}"
