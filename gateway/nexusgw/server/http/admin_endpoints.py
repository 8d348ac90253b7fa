"""`/admin/endpoints`, and their copies in Temporal's registry."""

from aiohttp import web

from nexusgw.base.settings import Section
from nexusgw.protocol.errors import bad_request, conflict
from nexusgw.registry.audit import AuditRecord
from nexusgw.registry.endpoints import Endpoint, EndpointSpec, check_update
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response, read_model
from nexusgw.server.http.paging import Paged
from nexusgw.server.http.views import endpoint_view
from nexusgw.temporal import registry as temporal_registry


class _Update(EndpointSpec):
    version: int


class _Versioned(Section):
    version: int | None = None


class _Apply(Section):
    endpoints: tuple[EndpointSpec, ...]
    dry_run: bool = False


class _Sync(Section):
    endpoints: tuple[str, ...] = ()
    dry_run: bool = False
    take_over: bool = False
    temporal_key: str | None = None


class EndpointRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._registry = gateway.registry
        self._access = access
        self._read_timeout = gateway.settings.limits.read_timeout

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/admin/endpoints", self.page),
            web.post("/admin/endpoints", self.create),
            web.get("/admin/endpoints/{endpoint}", self.show),
            web.put("/admin/endpoints/{endpoint}", self.update),
            web.delete("/admin/endpoints/{endpoint}", self.delete),
            web.post("/admin/apply", self.apply),
            web.post("/admin/sync", self.sync),
        ]

    async def page(self, request: web.Request) -> web.Response:
        await self._access.admin(request)
        await self._registry.refresh()
        paged = Paged.model_validate(dict(request.query))
        found = [e for e in self._registry.all() if e.name > paged.cursor]
        return paged.response(found, lambda e: e.name, lambda e: endpoint_view(self._gateway, e))

    async def create(self, request: web.Request) -> web.Response:
        actor = (await self._access.admin(request)).actor
        spec = await read_model(request, EndpointSpec, self._read_timeout)
        self._gateway.targets.vet(spec.target)
        endpoint = await self._registry.create(spec, actor)
        return json_response(endpoint_view(self._gateway, endpoint), 201)

    async def show(self, request: web.Request) -> web.Response:
        await self._access.admin(request)
        return json_response(endpoint_view(self._gateway, await self._named(request)))

    async def update(self, request: web.Request) -> web.Response:
        actor = (await self._access.admin(request)).actor
        update = await read_model(request, _Update, self._read_timeout)
        self._gateway.targets.vet(update.target)
        endpoint = await self._registry.update(
            await self._named(request, update.version), update, actor
        )
        return json_response(endpoint_view(self._gateway, endpoint))

    async def delete(self, request: web.Request) -> web.Response:
        actor = (await self._access.admin(request)).actor
        version = _Versioned.model_validate(dict(request.query)).version
        await self._registry.delete(await self._named(request, version), actor)
        return web.Response(status=204)

    async def apply(self, request: web.Request) -> web.Response:
        """Every declaration is checked before the first is applied."""
        actor = (await self._access.admin(request)).actor
        asked = await read_model(request, _Apply, self._read_timeout)
        await self._registry.refresh()
        current, steps = {endpoint.name: endpoint for endpoint in self._registry.all()}, []
        names = [spec.name for spec in asked.endpoints]
        for spec in asked.endpoints:
            if names.count(spec.name) > 1:
                raise bad_request(f"Endpoint {spec.name!r} is declared twice.")
            check_update(current.get(spec.name), spec)
            self._gateway.targets.vet(spec.target)
        for spec in asked.endpoints:
            old = current.get(spec.name)
            action = "create" if old is None else "none" if old.spec() == spec.spec() else "update"
            if old is None and not asked.dry_run:
                await self._registry.create(spec, actor)
            elif old is not None and action == "update" and not asked.dry_run:
                await self._registry.update(old, spec, actor)
            steps.append({"name": spec.name, "action": action, "note": ""})
        return json_response({"dry_run": asked.dry_run, "endpoints": steps})

    async def sync(self, request: web.Request) -> web.Response:
        actor, gateway = (await self._access.admin(request)).actor, self._gateway
        asked = await read_model(request, _Sync, self._read_timeout)
        await self._check_temporal_key(asked.temporal_key)
        await self._registry.refresh()
        ours = [await self._registry.resolve(name) for name in asked.endpoints]
        client, steps = await gateway.temporal.connected(), []
        theirs = await temporal_registry.read_registry(client)
        for endpoint in ours or self._registry.all():
            step = temporal_registry.plan(
                endpoint,
                theirs,
                gateway.settings.url,
                secret=asked.temporal_key,
                take_over=asked.take_over,
            )
            if step.action in ("create", "update") and not asked.dry_run:
                await temporal_registry.apply(client, step)
                audit = AuditRecord(gateway.ledger.now(), actor, "endpoint.sync", endpoint.name)
                await gateway.audit.add(audit)
            note = step.reason
            if (
                not note
                and gateway.settings.keys_required
                and not (step.url.password or step.url.user)
            ):
                note = "Its URL has no key, so calls will get 401. Pass --temporal-key-file."
            url = str(step.url.with_user(None))
            steps.append({"name": endpoint.name, "action": step.action, "url": url, "note": note})
        return json_response({"dry_run": asked.dry_run, "endpoints": steps})

    async def _check_temporal_key(self, secret: str | None) -> None:
        if secret is not None:
            key = await self._gateway.keyring.authenticate(secret)
            if key is None or not key.temporal:
                raise bad_request("The key for Temporal must be one created with --temporal.")

    async def _named(self, request: web.Request, version: int | None = None) -> Endpoint:
        await self._registry.refresh()
        endpoint = await self._registry.resolve(request.match_info["endpoint"])
        if version not in (None, endpoint.version):
            raise conflict(
                f"Endpoint {endpoint.name!r} is at version {endpoint.version}, not {version}. "
                "Read it and try again."
            )
        return endpoint
