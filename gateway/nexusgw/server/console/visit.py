"""One request to the console, and all that a page may do for it."""

import asyncio
import json
import secrets
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from nexusgw.app.caller import Caller
from nexusgw.engine import reading
from nexusgw.engine.display import show_input, show_outcome
from nexusgw.engine.engine import StartResponse
from nexusgw.ledger.records import Operation, Route
from nexusgw.ledger.tables.search import Filter
from nexusgw.protocol.errors import bad_request
from nexusgw.protocol.json_text import parse_json
from nexusgw.protocol.start import parse_start
from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.principals import Principal
from nexusgw.server.console.rendering import render_with_notice
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.searching import Search

_HOLD = {"request-timeout": "10s", "prefer": "wait=2"}  # Then the operation's own page takes over.


@dataclass(frozen=True, slots=True)
class Visit:
    gateway: Gateway
    access: Access
    request: web.Request
    principal: Principal
    form: dict[str, str]
    """The fields of a POST that are not empty."""

    @property
    def query(self) -> dict[str, str]:
        """A form sends its empty fields too."""
        return {name: value for name, value in self.request.query.items() if value}

    @property
    def caller(self) -> Caller:
        return self.principal.caller

    @property
    def main(self) -> Endpoint:
        return self.gateway.registry.main

    def page(self, template: str, status: int = 200, /, **values: Any) -> web.Response:
        return render_with_notice(
            self.request,
            template,
            status,
            now=self.gateway.ledger.now(),
            form_id=secrets.token_hex(6),  # Lets a form's second click be told from a new form.
            principal=self.principal,
            may_act=self.principal.has("operator"),
            query=self.query,
            temporal_ui=self.gateway.settings.temporal_ui_url,
            **values,
        )

    def search(self, **defaults: object) -> Search:
        """A link may have picked up other parameters on its way, as from a chat."""
        known = {name: value for name, value in self.query.items() if name in Search.model_fields}
        return Search.model_validate(defaults | known)

    def json_field(self, name: str) -> Any:
        text = self.form.get(name, "").removeprefix("\ufeff").strip()
        return parse_json(text.encode()) if text else None

    def required(self, name: str) -> str:
        if value := self.query.get(name) or self.form.get(name):
            return value
        raise bad_request(f"The {name} is missing.")

    def number(self, name: str) -> int:
        if not (text := self.required(name)).isdecimal() or len(text) > 18:
            raise bad_request(f"The {name} must be a whole number.")
        return int(text)

    async def operation(self) -> Operation:
        """The one whose token is in the path."""
        token = self.request.match_info["token"]
        return await self.access.operation_for(self.principal, token, "viewer")

    async def operations_named(
        self, endpoint: Endpoint, service: str, name: str, request_id: str
    ) -> list[Operation]:
        """Those of any caller that have this request ID, newest first."""
        filter = Filter(request_id=request_id, endpoint_id=endpoint.id)
        found = await self.gateway.ledger.operations.search(filter, None, 100)
        return [o for o in found if (o.route.service, o.route.operation) == (service, name)]

    async def reruns_started_by(self, job: Operation, limit: int) -> list[Operation]:
        ledger = self.gateway.ledger
        started = [e.token for e in await ledger.history.of(job.id) if e.kind == "started"]
        found = await asyncio.gather(*map(ledger.by_token, started[:limit]))
        return [operation for operation in found if operation]

    async def input_of(self, operation: Operation) -> Any:
        """The input of a call to a built-in service, or None if it was not stored."""
        input = await self.gateway.ledger.operations.input_of(operation.id)
        target = self.gateway.targets.of(self.main)
        return None if input is None else json.loads(await show_input(target, operation, input))

    async def result_of(self, operation: Operation) -> Any:
        """The result of a call to a built-in service, or None unless it has succeeded."""
        if operation.outcome is None or operation.state != "succeeded":
            return None
        target = self.gateway.targets.of(self.main)
        return json.loads(await show_outcome(target, operation, operation.outcome))

    async def read(self, service: str, name: str, input: object) -> Any:
        """Ask a built-in service, and leave no operation behind."""
        gateway, main = self.gateway, self.main
        route = Route(main.id, main.name, service, name)
        target = gateway.targets.of(main)
        return await reading.read(target, route, self.caller, input, gateway.ledger.now())

    async def start(
        self, endpoint: Endpoint, service: str, name: str, body: str, request_id: str = ""
    ) -> StartResponse:
        """Call an operation with JSON, as the visitor would with curl."""
        headers = {"content-type": "application/json", "idempotency-key": request_id, **_HOLD}
        request = parse_start(headers, body.encode(), None, from_temporal=False)
        return await self.gateway.engine.start(endpoint, service, name, self.caller, request)

    async def audit(self, action: str, subject: str, **detail: object) -> None:
        await self.gateway.audit.note(self.principal.actor, action, subject, **detail)
