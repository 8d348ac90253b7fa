"""Every page of the console, and what stands between a request and a page."""

from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.typedefs import Handler

from nexusgw.base import services
from nexusgw.protocol.errors import not_found
from nexusgw.server.console import endpoints, operations, overview, session
from nexusgw.server.console.rendering import asset, failure_of, render
from nexusgw.server.console.roles import GuardedPage, needs
from nexusgw.server.console.visit import Page, Visit
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access, Principal, declared
from nexusgw.server.http.bodies import read_body

_PAGES: list[tuple[str, str, Page]] = [
    ("GET", "", needs("viewer", overview.overview)),
    ("GET", "/", needs("viewer", overview.overview)),
    ("GET", "/callbacks", needs("viewer", overview.callbacks)),
    ("GET", "/doctor", needs("viewer", overview.doctor)),
    ("GET", "/operations", needs("viewer", operations.search)),
    ("GET", "/operations/{token}", needs("viewer", operations.operation)),
    ("GET", "/operations/{token}/{part:input|outcome}", needs("operator", operations.payload)),
    ("POST", "/operations/{token}/cancel", needs("operator", operations.cancel)),
    (
        "POST",
        "/operations/{token}/callbacks/{position:[0-9]{1,2}}",
        needs("operator", operations.send_again),
    ),
    ("GET", "/endpoints", needs("admin", endpoints.listing)),
    ("GET", "/endpoints/{endpoint}", needs("admin", endpoints.catalogue)),
    ("POST", "/endpoints/{endpoint}", needs("admin", endpoints.call)),
]


class ConsoleRoutes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._access = Access(gateway)

    def routes(self) -> list[web.RouteDef]:
        pages = _PAGES + [
            (how, f"/{section.path}{path}", page)
            for section in services.parts("pages", "SECTION")
            for how, path, page in section.pages
        ]
        return [
            web.get("/console/static/{name}", asset),
            web.post("/console/sign-in", self._sign_in),
            web.post("/console/sign-out", self._sign_out),
            *(web.route(how, f"/console{path}", self._admit(page)) for how, path, page in pages),
            web.route("*", "/console/{rest:.*}", self._admit(needs("viewer", _nowhere))),
        ]

    def _admit(self, page: Page) -> Handler:
        guarded = page if isinstance(page, GuardedPage) else needs("admin", page)

        async def handle(request: web.Request) -> web.Response:
            principal = None
            try:
                # A cookie knows no port, so another gateway's may arrive where none is needed.
                needed = self._gateway.settings.keys_required
                secret = session.secret_in(request) if needed else ""
                principal = (await self._access.authenticate(request.headers, secret)).require(
                    "viewer"
                )
                form = await self._form(request)
                return await guarded(Visit(self._gateway, self._access, request, principal, form))
            except Exception as error:
                return self._error_page(request, error, principal)

        return declared(page.role, handle) if isinstance(page, GuardedPage) else handle

    async def _sign_in(self, request: web.Request) -> web.Response:
        try:
            secret = (await self._form(request)).get("key", "").strip()
            (await self._access.holder_of(secret)).require("viewer")
            return session.signed_in(request, secret)
        except Exception as error:
            return self._error_page(request, error, None)

    async def _sign_out(self, request: web.Request) -> web.Response:
        try:
            await self._form(request)
            return session.signed_out()
        except Exception as error:
            return self._error_page(request, error, None)

    async def _form(self, request: web.Request) -> dict[str, str]:
        if request.method in ("GET", "HEAD"):
            return {}
        session.require_same_origin(request, self._gateway.settings.url)
        body = await read_body(request, self._gateway.settings.limits.read_timeout)
        fields = parse_qsl(body.decode(errors="replace"))
        return {name: value.replace("\r\n", "\n") for name, value in fields}

    def _error_page(
        self, request: web.Request, error: Exception, principal: Principal | None
    ) -> web.Response:
        status, message = failure_of(error)
        asks_for_key = self._gateway.settings.keys_required and principal is None
        page = render(
            "sign_in" if asks_for_key and status in (401, 403) else "error",
            status,
            now=self._gateway.ledger.now(),
            request=request,
            principal=principal,
            code=status,
            message=message,
            back=session.way_back(request),
            tried=request.path == "/console/sign-in" or bool(session.secret_in(request)),
        )
        if status == 401:
            page.headers["WWW-Authenticate"] = 'Bearer realm="nexusgw"'
        return page


async def _nowhere(visit: Visit) -> web.Response:
    raise not_found("The console has no such page.")
