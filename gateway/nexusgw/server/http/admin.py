"""What operators read: operations, the audit trail and the doctor's findings."""

import asyncio
import json
from dataclasses import asdict

from aiohttp import web

from nexusgw.registry.audit import AuditRecord
from nexusgw.registry.principals import Principal
from nexusgw.server.doctor.doctor import examine
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response
from nexusgw.server.http.paging import Paged
from nexusgw.server.http.searching import Search
from nexusgw.server.http.views import View, operation_view, time_view, wait_view


class AdminRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._ledger = gateway.ledger
        self._audit = gateway.audit
        self._access = access

    def routes(self) -> list[web.RouteDef]:
        needs = self._access.needs
        return [
            web.get("/admin/operations", needs("viewer", self.operations)),
            web.get("/admin/audit", needs("admin", self.audit)),
            web.get("/admin/doctor", needs("viewer", self.doctor)),
        ]

    async def operations(self, request: web.Request, principal: Principal) -> web.Response:
        search = Search.model_validate(dict(request.query))
        found = await search.run(self._gateway)
        reasons = await asyncio.gather(*map(self._gateway.engine.waits.of, found))
        waits = {each.id: wait_view(wait, each) for each, wait in zip(found, reasons, strict=True)}
        return search.response(
            found,
            lambda operation: operation.id,
            lambda operation: operation_view(operation) | {"waiting_for": waits[operation.id]},
        )

    async def audit(self, request: web.Request, principal: Principal) -> web.Response:
        paged = Paged.model_validate(dict(request.query))
        found = await self._audit.read(paged.before_id, paged.limit + 1)
        return paged.response(found, lambda row: row[0], lambda row: _audit_view(row[1]))

    async def doctor(self, request: web.Request, principal: Principal) -> web.Response:
        return json_response({"findings": [asdict(f) for f in await examine(self._gateway)]})


def _audit_view(record: AuditRecord) -> View:
    return {**asdict(record), "at": time_view(record.at), "detail": json.loads(record.detail)}
