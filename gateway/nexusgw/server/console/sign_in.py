"""Signing in to the console, with an API key or through the identity provider, and out again."""

import base64
import time
from collections.abc import Awaitable, Callable
from typing import Self

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from nexusgw.base.tasks import Outage
from nexusgw.protocol.errors import not_found, quoted, unauthenticated, unavailable
from nexusgw.registry.keyring import digest_of
from nexusgw.registry.principals import Principal
from nexusgw.registry.sessions import Session, Sessions
from nexusgw.server.console import same_origin
from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import redirect, render, status_and_message
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.oidc.code_flow import Challenge, CodeFlow

_SESSION = "nexusgw_session"
_KEY = "nexusgw_key"  # Release 0.1.0 kept the API key itself in this cookie.
_PENDING = "nexusgw_sign_in_"  # Then the challenge's state, so that each tab has its own.
_PENDING_SECONDS = 900
_PATH_CHARACTERS = 2000  # A browser drops a cookie of over 4 KiB.
_CALLBACK = "/console/sign-in/callback"
_UNDONE = "What you asked for was not carried out, because you were not signed in."


class _WayBack(msgspec.Struct, frozen=True):
    path: str
    undone: bool
    """They had sent a form, and were asked to sign in instead."""

    @classmethod
    def of(cls, request: web.Request) -> Self:
        if request.path.startswith("/console/sign-"):
            return cls(
                same_origin.own_page(request.query.get("back", "")), "undone" in request.query
            )
        if request.method == "POST":
            form_page = same_origin.own_page(same_origin.referring_path(request))
            return cls(same_origin.way_back(request, form_page), undone=True)
        return cls(same_origin.way_back(request), undone=False)

    def query(self) -> dict[str, str | None]:
        return {"back": self.path, "undone": "yes" if self.undone else None}


class _Pending(msgspec.Struct, frozen=True):
    """A sign-in at the provider. The browser keeps it, so a stranger's costs the gateway no row."""

    challenge: Challenge
    back: _WayBack

    @classmethod
    def of(cls, request: web.Request) -> Self | None:
        cookie = request.cookies.get(_PENDING + request.query.get("state", ""), "")
        try:
            return msgspec.json.decode(base64.urlsafe_b64decode(f"{cookie}=="), type=cls)
        except ValueError:
            return None

    def cookie(self) -> str:
        return base64.urlsafe_b64encode(msgspec.json.encode(self)).decode().rstrip("=")


class SignIn:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._access = access
        self._sessions = Sessions(gateway.ledger.database, gateway.keyring)
        self._lifetime = gateway.settings.auth.session_lifetime
        self._oidc = oidc = gateway.settings.auth.oidc
        self._site = (oidc and oidc.console_url) or gateway.settings.url
        self._flow = None
        if gateway.jwts and oidc and oidc.client_id:
            self._flow = CodeFlow(gateway.jwts, oidc.client_id, self._site + _CALLBACK)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/console/sign-in", self._or_again(self._onwards)),
            web.post("/console/sign-in", self._or_again(self._with_key)),
            web.get("/console/sign-in/start", self._or_again(self._to_provider)),
            web.get(_CALLBACK, self._from_provider),
            web.post("/console/sign-out", self._or_again(self._sign_out)),
        ]

    async def visitor(self, request: web.Request) -> Principal:
        principal = await self._access.recognise(request.headers)
        # A cookie knows no port, so another gateway's may arrive where none is needed.
        if principal is None and self._gateway.settings.keys_required:
            if secret := request.cookies.get(_SESSION):
                principal = await self._sessions.holder_of(secret)
            if principal is None:
                raise unauthenticated("Your session has ended." if secret else "")
        return principal or self._access.nobody()

    def page(
        self, request: web.Request, error: Exception, back: _WayBack | None = None
    ) -> web.Response:
        """The sign-in page, which says what went wrong."""
        status, message = status_and_message(error)
        back = back or _WayBack.of(request)
        page = render(
            "sign_in",
            status,
            request=request,
            principal=None,
            message=message,
            undone=back.undone and _UNDONE,
            key_url=url("/sign-in", **back.query()),
            provider=self._oidc and self._flow and URL(self._oidc.issuer).host,
            provider_url=self._site + url("/sign-in/start", **back.query()),
        )
        if status == 401:
            page.headers["WWW-Authenticate"] = 'Bearer realm="nexusgw"'
        return page

    def _or_again(self, step: Callable[[web.Request], Awaitable[web.Response]]) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            try:
                return await step(request)
            except Exception as error:
                return self.page(request, error)

        return handle

    async def _onwards(self, request: web.Request) -> web.Response:
        """The address that a refused sign-in leaves in the browser."""
        return redirect(_WayBack.of(request).path)

    async def _with_key(self, request: web.Request) -> web.Response:
        form = await same_origin.read_form(request, self._gateway.settings)
        secret = form.get("key", "").strip()
        if (principal := await self._access.holder_of(secret)) is None:
            raise unauthenticated("That is not an active API key. Keys begin with ngw_.")
        record, seconds = Session(key_digest=digest_of(secret)), self._lifetime
        if claims := dict(principal.caller.claims):  # A JWT is accepted wherever a key is.
            record, seconds = Session(claims=claims), min(seconds, claims["exp"] - time.time())
        # Behind a proxy, only the browser knows whether it speaks TLS.
        secure = request.secure or request.headers.get("Origin", "").startswith("https://")
        return await self._begin(request, principal, record, seconds, _WayBack.of(request), secure)

    async def _to_provider(self, request: web.Request) -> web.Response:
        if self._flow is None:
            raise not_found("There is no single sign-on here. It needs auth.oidc.client_id.")
        back = _WayBack.of(request)
        if len(back.path) > _PATH_CHARACTERS:
            back = _WayBack(same_origin.own_page(""), back.undone)
        pending = _Pending(Challenge(), back)
        response = redirect(await self._flow.url_for(pending.challenge))
        response.set_cookie(
            _PENDING + pending.challenge.state,
            pending.cookie(),
            path=_CALLBACK,
            max_age=_PENDING_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=self._site.startswith("https://"),
        )
        return response

    async def _from_provider(self, request: web.Request) -> web.Response:
        if self._flow is None or (pending := _Pending.of(request)) is None:
            said = "That sign-in took too long, was used already, or began in another browser."
            return self.page(request, unauthenticated(said))
        back = _WayBack(same_origin.own_page(pending.back.path), pending.back.undone)
        try:
            if not (code := request.query.get("code")):
                reason = request.query.get("error_description") or request.query.get("error", "")
                raise unauthenticated(f"The identity provider refused: {quoted(reason)}.")
            claims = await self._flow.claims_for(code, pending.challenge)
            principal, record = self._gateway.keyring.principal_with(claims), Session(claims=claims)
            secure = self._site.startswith("https://")
            response = await self._begin(request, principal, record, self._lifetime, back, secure)
        except Exception as error:
            response = self.page(request, error, back)
        response.del_cookie(_PENDING + request.query["state"], path=_CALLBACK)
        return response

    async def _begin(
        self,
        request: web.Request,
        principal: Principal,
        record: Session,
        seconds: float,
        back: _WayBack,
        secure: bool,
    ) -> web.Response:
        principal.require("viewer")
        notice = f"{_UNDONE} Ask for it again." if back.undone else ""
        response = await self._end(request, redirect(back.path, notice, "doubt"))
        await self._gateway.audit.note(principal.actor, "console.sign_in", principal.role or "")
        secret = await self._sessions.begin(record, seconds)
        response.set_cookie(
            _SESSION, secret, path="/console", httponly=True, samesite="Lax", secure=secure
        )
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        await same_origin.read_form(request, self._gateway.settings)
        try:
            response = await self._end(request, redirect("/console"))
        except Outage as error:
            raise unavailable(f"{error}, so you are still signed in. Sign out again.") from None
        response.del_cookie(_SESSION, path="/console")
        return response

    async def _end(self, request: web.Request, response: web.Response) -> web.Response:
        """End whatever this browser was signed in with."""
        if secret := request.cookies.get(_SESSION):
            await self._sessions.end(secret)
        if _KEY in request.cookies:
            response.del_cookie(_KEY, path="/console")
        return response
