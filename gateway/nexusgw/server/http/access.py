"""Who is asking, and whether they may."""

import base64
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import lru_cache

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from nexusgw.app.caller import Caller
from nexusgw.base.roles import Role
from nexusgw.ledger.records import Operation
from nexusgw.protocol.allow import is_loopback
from nexusgw.protocol.callbacks import TemporalCallbackURL
from nexusgw.protocol.errors import not_found, quoted, unauthenticated, unauthorized
from nexusgw.protocol.headers import Headers
from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.keyring import SECRET_PREFIX
from nexusgw.registry.principals import ANYONE, Principal, role_for
from nexusgw.server.gateway import Gateway

RoleHandler = Callable[[web.Request, Principal], Awaitable[web.StreamResponse]]


class Access:
    def __init__(self, gateway: Gateway) -> None:
        settings = gateway.settings
        self._gateway = gateway
        self._on_loopback = settings.on_loopback
        self._keys_required = settings.keys_required
        self._temporal_url = TemporalCallbackURL(
            settings.temporal_callback_url, on_loopback=self._on_loopback
        )

    async def authenticate(self, headers: Headers) -> Principal:
        return await self.recognise(headers) or self.nobody(headers.get("authorization"))

    async def recognise(self, headers: Headers) -> Principal | None:
        if self._on_loopback:
            _refuse_other_sites(headers)
        authorization = headers.get("authorization")
        return await self.holder_of(_secret_in(authorization)) if authorization else None

    async def holder_of(self, secret: str) -> Principal | None:
        """None for what is not meant as a credential here, such as one for a proxy in front."""
        if secret.startswith(SECRET_PREFIX):
            if principal := await self._gateway.keyring.authenticate(secret):
                return principal
            raise unauthenticated("The API key is unknown, revoked or expired. Ask for a new one.")
        jwts = self._gateway.jwts
        return await jwts.holder_of(secret) if jwts and secret.count(".") == 2 else None

    def nobody(self, authorization: str | None = None) -> Principal:
        """Who a request is from if it has no credential."""
        if not self._keys_required:
            return ANYONE
        if self._gateway.jwts is None:
            has_jwt = authorization is not None and authorization.count(".") == 2
            raise unauthenticated(
                "An API key is needed. Send it as `Authorization: Bearer KEY`, or as the password "
                "in the URL." + (" A JWT is accepted only if auth.oidc is set." if has_jwt else "")
            )
        audience = self._gateway.jwts.provider.settings.audience
        raise unauthenticated(
            "An API key or a JWT is needed. Send it as `Authorization: Bearer ...`. An opaque "
            f"access token will not do: ask the identity provider for the audience {audience!r}."
        )

    def needs(self, role: Role, handler: RoleHandler) -> Handler:
        """A route for those who have this role, or a higher one."""

        async def guarded(request: web.Request) -> web.StreamResponse:
            principal = await self.authenticate(request.headers)
            return await handler(request, principal.require(role))

        return declared(role, guarded)

    async def endpoint_for(
        self, principal: Principal, id_or_name: str, service: str, operation: str
    ) -> Endpoint:
        endpoint = await self._gateway.registry.resolve(id_or_name, principal.reaches)
        if not principal.allows(endpoint, service, operation):
            wanted = quoted(f"{endpoint.name}/{service}/{operation}")
            role = role_for(endpoint, service, operation)
            otherwise = "" if role == "admin" else f", and lacks the role {role}"
            raise principal.refused(f"has no grant for {wanted}{otherwise}.")
        return endpoint

    def caller(self, principal: Principal, callback_url: str | None) -> Caller:
        """The one test of whether the caller is Temporal. If it is, it has a namespace."""
        believed = not self._keys_required or principal.temporal
        namespace = (
            self._temporal_url.namespace_in(callback_url) if callback_url and believed else None
        )
        return (
            principal.caller
            if namespace is None
            else replace(principal.caller, namespace=namespace)
        )

    async def operation_for(self, principal: Principal, token: str, role: Role) -> Operation:
        """Their own, or anyone's with that role. With no role, another's seems not to exist."""
        operation = await self._gateway.ledger.by_token(token.strip())
        if operation is None or not (principal.role or principal.owns(operation.caller)):
            raise not_found("No operation has this token. It may have passed out of retention.")
        if not principal.owns(operation.caller):
            principal.require(role)
        return operation

    async def require_payloads(self, principal: Principal, operation: Operation) -> None:
        """An operator must not learn a credential from what an admin has sent or read."""
        route = operation.route
        name = f"{route.service}/{route.operation}"
        is_listed = any(name in service.confidential for service in self._gateway.services)
        if is_listed and not principal.owns(operation.caller):
            endpoint = await self._gateway.targets.endpoint_of(route)
            principal.require("admin" if endpoint.built_in else "operator")


def declared(role: Role, handler: Handler) -> Handler:
    """Mark a handler that enforces this role. A test refuses a route that has no such mark."""
    vars(handler)["role"] = role
    return handler


def _secret_in(authorization: str) -> str:
    scheme, _, value = authorization.strip().partition(" ")
    if scheme.lower() == "bearer":
        return value.strip()
    if scheme.lower() != "basic":
        return ""
    try:
        user, _, password = base64.b64decode(value).decode().partition(":")
    except ValueError:
        return ""
    return password or user


def _refuse_other_sites(headers: Headers) -> None:
    """A web page can make its visitor's browser call loopback, directly or by rebinding DNS."""
    host, origin = headers.get("host", "localhost"), headers.get("origin")
    if not _names_loopback(host):
        raise unauthorized(
            f"Host {quoted(host)} is not this machine. To serve other names, set public_url "
            "and create an API key."
        )
    if origin is not None and origin.partition("://")[2] != host:
        raise unauthorized(f"Pages at {quoted(origin)} may not call this gateway.")


@lru_cache(maxsize=64)
def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(URL(f"http://{host}").host or "")
    except ValueError:
        return False
