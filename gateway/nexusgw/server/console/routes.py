"""Every page of the console, and what stands between a request and a page."""

from aiohttp import web
from aiohttp.typedefs import Handler

from nexusgw.base import services
from nexusgw.protocol.errors import not_found
from nexusgw.server.console import callbacks, endpoints, operations, overview, session, waiting
from nexusgw.server.console.rendering import asset, failure_of, render
from nexusgw.server.console.roles import GuardedPage, needs
from nexusgw.server.console.sign_in import SignIn
from nexusgw.server.console.visit import Page, Visit
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access, Principal, declared

_PAGES: list[tuple[str, str, Page]] = [
    ("GET", "", needs("viewer", overview.overview)),
    ("GET", "/", needs("viewer", overview.overview)),
    ("GET", "/callbacks", needs("viewer", callbacks.owed)),
    ("POST", "/callbacks", needs("operator", callbacks.send_now)),
    ("GET", "/chart", needs("viewer", overview.chart)),
    ("GET", "/doctor", needs("viewer", overview.doctor)),
    ("GET", "/operations", needs("viewer", operations.search)),
    ("GET", "/operations/{token}", needs("viewer", operations.operation)),
    ("GET", "/operations/{token}/{part:input|outcome}", needs("operator", operations.payload)),
    ("POST", "/operations/{token}/cancel", needs("operator", operations.cancel)),
    ("POST", "/operations/{token}/settle", needs("operator", operations.settle)),
    (
        "POST",
        "/operations/{token}/callbacks/{position:[0-9]{1,2}}",
        needs("operator", callbacks.send_again),
    ),
    ("GET", "/waiting", needs("viewer", waiting.lines)),
    ("POST", "/waiting/pause", needs("operator", waiting.pause)),
    ("POST", "/waiting/resume", needs("operator", waiting.resume)),
    ("GET", "/endpoints", needs("admin", endpoints.listing)),
    ("GET", "/endpoints/{endpoint}", needs("admin", endpoints.catalogue)),
    ("POST", "/endpoints/{endpoint}", needs("admin", endpoints.call)),
]


class ConsoleRoutes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._access = Access(gateway)
        self._sign_in = SignIn(gateway, self._access)

    def routes(self) -> list[web.RouteDef]:
        pages = _PAGES + [
            (how, f"/{section.path}{path}", page)
            for section in services.parts("pages", "SECTION")
            for how, path, page in section.pages
        ]
        return [
            web.get("/console/static/{name}", asset),
            *self._sign_in.routes(),
            *(web.route(how, f"/console{path}", self._admit(page)) for how, path, page in pages),
            web.route("*", "/console/{rest:.*}", self._admit(needs("viewer", _nowhere))),
        ]

    def _admit(self, page: Page) -> Handler:
        guarded = page if isinstance(page, GuardedPage) else needs("admin", page)

        async def handle(request: web.Request) -> web.Response:
            principal = None
            try:
                principal = (await self._sign_in.visitor(request)).require("viewer")
                form = await session.read_form(request, self._gateway.settings)
                return await guarded(Visit(self._gateway, self._access, request, principal, form))
            except Exception as error:
                return self._error_page(request, error, principal)

        return declared(page.role, handle) if isinstance(page, GuardedPage) else handle

    def _error_page(
        self, request: web.Request, error: Exception, principal: Principal | None
    ) -> web.Response:
        status, message = failure_of(error)
        if self._gateway.settings.keys_required and principal is None and status in (401, 403):
            return self._sign_in.page(request, error)
        return render(
            "error",
            status,
            now=self._gateway.ledger.now(),
            request=request,
            principal=principal,
            code=status,
            message=message,
            back=session.way_back(request),
        )


async def _nowhere(visit: Visit) -> web.Response:
    raise not_found("The console has no such page.")
