"""`/admin/erasures`. It is a POST even for a dry run, so that no subject is ever in a URL."""

from typing import Annotated, Self

from aiohttp import web
from pydantic import Field, model_validator

from nexusgw.base.settings import Section
from nexusgw.protocol.subjects import subject_of
from nexusgw.registry.principals import Principal
from nexusgw.server.erasure import Erasure, Inventory
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response, read_model
from nexusgw.server.http.views import View


class _ErasureRequest(Section):
    subject: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    token: str | None = None
    dry_run: bool = False
    cursor: Annotated[str, Field(pattern="^[0-7][0-9a-f]{15}$")] | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.subject is None) == (self.token is None):
            raise ValueError("give either subject or token")
        return self


class ErasureRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._erasure = Erasure(gateway)
        self._subjects = gateway.ledger.subjects
        self._access = access
        self._read_timeout = gateway.settings.limits.read_timeout

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/admin/erasures", self._access.needs("admin", self.erase))]

    async def erase(self, request: web.Request, principal: Principal) -> web.Response:
        asked = await read_model(request, _ErasureRequest, self._read_timeout)
        if asked.token is not None:
            name = asked.token.strip()
            ids, has_more, total = [await self._erasure.id_of(name)], False, 1
        else:
            digest = await self._subjects.digest(subject_of(asked.subject or ""))
            name, total = f"subject:{digest.hex()}", await self._subjects.count(digest)
            ids, has_more = await self._erasure.page(digest, int(asked.cursor or "0", 16))
        inventory = await self._erasure.inventory(ids)
        if not asked.dry_run:
            await self._erasure.erase(inventory, principal.actor, name)
            if total and not has_more:
                await self._erasure.drop_copies()
        progress = {"examined": len(ids), "total": total}
        next = f"{ids[-1]:016x}" if has_more else None
        view = {"name": name, "dry_run": asked.dry_run, **_inventory_view(inventory)}
        return json_response({**view, **progress, "next": next})


def _inventory_view(inventory: Inventory) -> View:
    tokens = {id: operation.token for id, operation in inventory.operations.items()}

    def listed(reasons: dict[int, str]) -> list[View]:
        return [{"token": tokens.get(id), "reason": why} for id, why in sorted(reasons.items())]

    return {
        "erased": inventory.counts,
        "open": listed(inventory.in_use),
        "kept": listed(inventory.kept),
        "workflows": [{"namespace": w.namespace, "id": w.id} for w in inventory.workflows],
    }
