"""`/admin/endpoints`, and their copies in Temporal's registry."""

from aiohttp import web

from nexusgw.base.policy import Pattern
from nexusgw.base.settings import Section, SetupError
from nexusgw.protocol.errors import bad_request, conflict
from nexusgw.registry.endpoints import Endpoint, EndpointSpec
from nexusgw.registry.principals import Principal
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response, read_model
from nexusgw.server.http.paging import Paged
from nexusgw.server.http.views import View, endpoint_view
from nexusgw.server.pausing import pause, resume
from nexusgw.server.webhooks.signatures import check_secrets
from nexusgw.temporal import registry as temporal_registry


class _Update(EndpointSpec):
    version: int


class _Versioned(Section):
    version: int | None = None


class _Paused(Section):
    pattern: Pattern = "*"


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
        needs = self._access.needs
        return [
            web.get("/admin/endpoints", needs("admin", self.page)),
            web.post("/admin/endpoints", needs("admin", self.create)),
            web.get("/admin/endpoints/{endpoint}", needs("admin", self.show)),
            web.put("/admin/endpoints/{endpoint}", needs("admin", self.update)),
            web.delete("/admin/endpoints/{endpoint}", needs("admin", self.delete)),
            web.post("/admin/endpoints/{endpoint}/pause", needs("operator", self.pause)),
            web.post("/admin/endpoints/{endpoint}/resume", needs("operator", self.resume)),
            web.post("/admin/apply", needs("admin", self.apply)),
            web.post("/admin/sync", needs("admin", self.sync)),
        ]

    async def page(self, request: web.Request, principal: Principal) -> web.Response:
        await self._registry.refresh()
        paged = Paged.model_validate(dict(request.query))
        found = [e for e in self._registry.all() if e.name > paged.cursor]
        return paged.response(found, lambda e: e.name, lambda e: endpoint_view(self._gateway, e))

    async def create(self, request: web.Request, principal: Principal) -> web.Response:
        spec = await read_model(request, EndpointSpec, self._read_timeout)
        endpoint = await self._registry.create(await self._vet(spec), principal.actor)
        return json_response(await self._view(endpoint), 201)

    async def show(self, request: web.Request, principal: Principal) -> web.Response:
        return json_response(await self._view(await self._named(request)))

    async def update(self, request: web.Request, principal: Principal) -> web.Response:
        update = await read_model(request, _Update, self._read_timeout)
        spec = await self._vet(update)
        endpoint = await self._registry.update(
            await self._named(request, update.version), spec, principal.actor
        )
        return json_response(await self._view(endpoint))

    async def delete(self, request: web.Request, principal: Principal) -> web.Response:
        version = _Versioned.model_validate(dict(request.query)).version
        await self._registry.delete(await self._named(request, version), principal.actor)
        return web.Response(status=204)

    async def pause(self, request: web.Request, principal: Principal) -> web.Response:
        name = request.match_info["endpoint"]
        asked = await read_model(request, _Paused, self._read_timeout)
        endpoint = await pause(self._gateway, name, asked.pattern, principal.actor)
        return json_response({"name": endpoint.name, "paused": endpoint.paused})

    async def resume(self, request: web.Request, principal: Principal) -> web.Response:
        name = request.match_info["endpoint"]
        asked = await read_model(request, _Paused, self._read_timeout)
        endpoint = await resume(self._gateway, name, asked.pattern, principal.actor)
        return json_response({"name": endpoint.name, "paused": endpoint.paused})

    async def apply(self, request: web.Request, principal: Principal) -> web.Response:
        """Every declaration is checked before the first is applied."""
        asked = await read_model(request, _Apply, self._read_timeout)
        await self._registry.refresh()
        current, steps = {endpoint.name: endpoint for endpoint in self._registry.all()}, []
        names = [spec.name for spec in asked.endpoints]
        queues = [spec.poll for spec in asked.endpoints]
        for spec in asked.endpoints:
            if names.count(spec.name) > 1:
                raise bad_request(f"Endpoint {spec.name!r} is declared twice.")
            if spec.poll and queues.count(spec.poll) > 1:
                raise bad_request(
                    f"Two endpoints poll {spec.poll!r}. Give each a queue of its own."
                )
            self._registry.check(current.get(spec.name), spec)
        for spec in [await self._vet(spec) for spec in asked.endpoints]:
            old = current.get(spec.name)
            action = "create" if old is None else "none" if old.spec() == spec.spec() else "update"
            if old is None and not asked.dry_run:
                await self._registry.create(spec, principal.actor)
            elif old is not None and action == "update" and not asked.dry_run:
                await self._registry.update(old, spec, principal.actor)
            left_out = await self._gateway.targets.left_out_of(spec.target)
            step: View = {"name": spec.name, "action": action, "note": ""}
            steps.append(step | ({"left_out": left_out} if left_out else {}))
        return json_response({"dry_run": asked.dry_run, "endpoints": steps})

    async def sync(self, request: web.Request, principal: Principal) -> web.Response:
        gateway = self._gateway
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
                client.namespace,
                secret=asked.temporal_key,
                take_over=asked.take_over,
            )
            if step.action in ("create", "update") and not asked.dry_run:
                await temporal_registry.apply(client, step)
                await gateway.audit.note(principal.actor, "endpoint.sync", endpoint.name)
            note = step.reason
            has_key = endpoint.poll or step.url.password or step.url.user
            if not note and gateway.settings.keys_required and not has_key:
                note = "Its URL has no API key, so calls will get 401. Pass --temporal-key-file."
            url = None if endpoint.poll else str(step.url.with_user(None))
            steps.append({"name": endpoint.name, "action": step.action, "url": url, "note": note})
        return json_response({"dry_run": asked.dry_run, "endpoints": steps})

    async def _vet(self, spec: EndpointSpec) -> EndpointSpec:
        """Refuse a declaration that cannot work, while its author is there to hear of it."""
        gateway = self._gateway
        target = await gateway.targets.vet(spec.target)
        try:
            check_secrets(spec.webhooks)
        except SetupError as error:
            raise bad_request(f"{error} It is read where the gateway runs.") from None
        if spec.poll and not gateway.temporal.configured:
            raise bad_request("Polling needs Temporal. Start the gateway with --temporal.")
        if spec.poll_key:
            await gateway.keyring.refresh()
            if spec.poll_key not in (key.name for key in gateway.keyring.all()):
                raise bad_request(
                    "poll_key must be the name of an API key. See `nexusgw key list`."
                )
        return spec.model_copy(update={"target": target})

    async def _view(self, endpoint: Endpoint) -> View:
        left_out = await self._gateway.targets.of(endpoint).left_out()
        return endpoint_view(self._gateway, endpoint) | ({"left_out": left_out} if left_out else {})

    async def _check_temporal_key(self, secret: str | None) -> None:
        if secret is not None:
            key = await self._gateway.keyring.authenticate(secret)
            if key is None or not key.temporal:
                raise bad_request("The API key for Temporal must be one created with --temporal.")

    async def _named(self, request: web.Request, version: int | None = None) -> Endpoint:
        await self._registry.refresh()
        endpoint = await self._registry.resolve(request.match_info["endpoint"])
        if version not in (None, endpoint.version):
            raise conflict(
                f"Endpoint {endpoint.name!r} is at version {endpoint.version}, not {version}. "
                "Read it and try again."
            )
        return endpoint
