"""What an endpoint offers, as far as the caller's key may call it."""

from typing import Any

from aiohttp import web

from nexusgw.server.catalogue.listing import services_of
from nexusgw.server.catalogue.openapi import openapi
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response


class CatalogueRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._access = access

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/nexus/endpoints/{endpoint}/services", self.services),
            web.get("/nexus/endpoints/{endpoint}/openapi.json", self.openapi),
        ]

    async def services(self, request: web.Request) -> web.Response:
        return json_response(await self._catalogue(request))

    async def openapi(self, request: web.Request) -> web.Response:
        catalogue, settings = await self._catalogue(request), self._gateway.settings
        server = settings.public_url or "/"
        return json_response(
            openapi(catalogue, server=server, keys_required=settings.keys_required)
        )

    async def _catalogue(self, request: web.Request) -> dict[str, Any]:
        principal, gateway = await self._access.authenticate(request.headers), self._gateway
        endpoint = await gateway.registry.resolve(request.match_info["endpoint"], principal.reaches)
        if not principal.reaches(endpoint):
            raise principal.refused(f"has no grant on {endpoint.name!r}.")
        return {
            "endpoint": endpoint.model_dump(include={"id", "name", "version", "description"}),
            "services": await services_of(gateway, endpoint, principal),
        }
