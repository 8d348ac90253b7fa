"""`/admin/keys`."""

from aiohttp import web

from nexusgw.base.policy import Duration
from nexusgw.base.settings import Section
from nexusgw.registry.keys import Key, KeySpec
from nexusgw.registry.principals import Principal
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response, read_model
from nexusgw.server.http.paging import Paged
from nexusgw.server.http.views import key_view


class _Rotation(Section):
    overlap: Duration = 24 * 3600


class KeyRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._keyring = gateway.keyring
        self._access = access
        self._read_timeout = gateway.settings.limits.read_timeout

    def routes(self) -> list[web.RouteDef]:
        needs = self._access.needs
        return [
            web.get("/admin/keys", needs("admin", self.page)),
            web.post("/admin/keys", needs("admin", self.create)),
            web.post("/admin/keys/{name}/rotate", needs("admin", self.rotate)),
            web.delete("/admin/keys/{name}", needs("admin", self.revoke)),
        ]

    async def page(self, request: web.Request, principal: Principal) -> web.Response:
        await self._keyring.refresh()
        paged = Paged.model_validate(dict(request.query))
        found = [key for key in self._keyring.all() if key.name > paged.cursor]
        return paged.response(found, lambda k: k.name, lambda k: key_view(self._gateway, k))

    async def create(self, request: web.Request, principal: Principal) -> web.Response:
        spec = await read_model(request, KeySpec, self._read_timeout)
        return self._shown_once(*await self._keyring.create(spec, principal.actor))

    async def rotate(self, request: web.Request, principal: Principal) -> web.Response:
        actor, name = principal.actor, request.match_info["name"]
        rotation = await read_model(request, _Rotation, self._read_timeout)
        return self._shown_once(*await self._keyring.rotate(name, rotation.overlap, actor))

    async def revoke(self, request: web.Request, principal: Principal) -> web.Response:
        key = await self._keyring.revoke(request.match_info["name"], principal.actor)
        return json_response(key_view(self._gateway, key))

    def _shown_once(self, key: Key, secret: str) -> web.Response:
        view = {**key_view(self._gateway, key), "secret": secret}
        return json_response(view, 201, {"Cache-Control": "no-store"})
