"""What operators read: operations, the audit trail and the doctor's findings."""

import json
from dataclasses import asdict

from aiohttp import web

from nexusgw.doctor.doctor import examine
from nexusgw.gateway import Gateway
from nexusgw.store.admin import AuditRecord
from nexusgw.web.access import Access
from nexusgw.web.bodies import json_response
from nexusgw.web.paging import Paged
from nexusgw.web.searching import Search
from nexusgw.web.views import View, operation_view, time_view


class AdminRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._store = gateway.store
        self._access = access

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/admin/operations", self.operations),
            web.get("/admin/audit", self.audit),
            web.get("/admin/doctor", self.doctor),
        ]

    async def operations(self, request: web.Request) -> web.Response:
        await self._access.admin(request)
        search = Search.model_validate(dict(request.query))
        found = await search.run(self._gateway)
        return search.response(found, lambda operation: operation.id, operation_view)

    async def audit(self, request: web.Request) -> web.Response:
        await self._access.admin(request)
        paged = Paged.model_validate(dict(request.query))
        found = await self._store.admin.audit(paged.before_id, paged.limit + 1)
        return paged.response(found, lambda row: row[0], lambda row: _audit_view(row[1]))

    async def doctor(self, request: web.Request) -> web.Response:
        await self._access.admin(request)
        return json_response({"findings": [asdict(f) for f in await examine(self._gateway)]})


def _audit_view(record: AuditRecord) -> View:
    return {**asdict(record), "at": time_view(record.at), "detail": json.loads(record.detail)}
