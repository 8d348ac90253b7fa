"""Every page of the console, and what stands between a request and a page."""

from aiohttp import web
from aiohttp.typedefs import Handler

from nexusgw.base.roles import Role
from nexusgw.protocol.errors import not_found
from nexusgw.registry.principals import Principal
from nexusgw.server.console import callbacks, endpoints, operations, overview, same_origin, waiting
from nexusgw.server.console.rendering import asset, render, status_and_message
from nexusgw.server.console.sections import Page, PageHandler, sections
from nexusgw.server.console.sign_in import SignIn
from nexusgw.server.console.visit import Visit
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access, declared

_PAGES: list[Page] = [
    ("GET", "", "viewer", overview.overview),
    ("GET", "/", "viewer", overview.overview),
    ("GET", "/callbacks", "viewer", callbacks.owed),
    ("POST", "/callbacks", "operator", callbacks.send_now),
    ("GET", "/chart", "viewer", overview.chart),
    ("GET", "/doctor", "viewer", overview.doctor),
    ("GET", "/operations", "viewer", operations.search),
    ("GET", "/operations/{token}", "viewer", operations.operation),
    ("GET", "/operations/{token}/{part:input|outcome}", "operator", operations.payload),
    ("POST", "/operations/{token}/cancel", "operator", operations.cancel),
    ("POST", "/operations/{token}/settle", "operator", operations.settle),
    (
        "POST",
        "/operations/{token}/callbacks/{position:[0-9]{1,2}}",
        "operator",
        callbacks.send_again,
    ),
    ("GET", "/waiting", "viewer", waiting.lines),
    ("POST", "/waiting/pause", "operator", waiting.pause),
    ("POST", "/waiting/resume", "operator", waiting.resume),
    ("GET", "/endpoints", "admin", endpoints.listing),
    ("GET", "/endpoints/{endpoint}", "admin", endpoints.catalogue),
    ("POST", "/endpoints/{endpoint}", "admin", endpoints.call),
]


class ConsoleRoutes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._access = Access(gateway)
        self._sign_in = SignIn(gateway, self._access)

    def routes(self) -> list[web.RouteDef]:
        pages = _PAGES + [
            (method, f"/{section.path}{path}", role, handler)
            for section in sections()
            for method, path, role, handler in section.pages
        ]
        pages.append(("*", "/{rest:.*}", "viewer", _nowhere))
        return [
            web.get("/console/static/{name}", asset),
            *self._sign_in.routes(),
            *(
                web.route(method, f"/console{path}", self._admit(role, handler))
                for method, path, role, handler in pages
            ),
        ]

    def _admit(self, role: Role, handler: PageHandler) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            principal = None
            try:
                principal = (await self._sign_in.visitor(request)).require("viewer")
                form = await same_origin.read_form(request, self._gateway.settings)
                principal.require(role)
                return await handler(Visit(self._gateway, self._access, request, principal, form))
            except Exception as error:
                return self._error_page(request, error, principal)

        return declared(role, handle)

    def _error_page(
        self, request: web.Request, error: Exception, principal: Principal | None
    ) -> web.Response:
        status, message = status_and_message(error)
        if self._gateway.settings.keys_required and principal is None and status in (401, 403):
            return self._sign_in.page(request, error)
        return render(
            "error",
            status,
            request=request,
            principal=principal,
            code=status,
            message=message,
        )


async def _nowhere(visit: Visit) -> web.Response:
    raise not_found("The console has no such page.")
