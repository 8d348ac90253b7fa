"""HTTP to the outside: allow-listed, checked again on the resolved address, and bounded."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.http import HttpProcessingError
from yarl import URL

from nexusgw.base.settings import Settings, SetupError
from nexusgw.outbound.proxy import ForwardProxy
from nexusgw.outbound.status_line import NotingConnector, StatusLine
from nexusgw.outbound.urls import basic_authorization, parse_url
from nexusgw.protocol import limits
from nexusgw.protocol.allow import AllowRule, is_loopback, may_resolve_to
from nexusgw.protocol.errors import bad_request, quoted

TIMEOUT_SECONDS = 10
_CONNECT_SECONDS = 8
_REPLY_BYTES = 64 * 1024
_BODY_SECONDS = 1  # For a body that nobody needs. Reading it keeps the connection of use.
_FAULTS = (TimeoutError, aiohttp.ClientError, HttpProcessingError)


class Unreachable(Exception):
    """No reply came. The message names the kind of fault, and never quotes the URL."""

    def __init__(self, message: str, *, maybe_sent: bool = False) -> None:
        super().__init__(message)
        self.maybe_sent = maybe_sent


class NotAllowed(Unreachable):
    """Nothing was sent, because the gateway may not go there."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes
    truncated: bool

    @property
    def retry_after(self) -> float:
        """Seconds, or zero if the reply does not say."""
        value = self.headers.get("Retry-After", "0")
        try:
            if value.isdecimal():
                return int(value[:9])
            return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 0)
        except (TypeError, ValueError, OverflowError):
            return 0


class OutboundClient:
    def __init__(self, settings: Settings) -> None:
        self._rules = [AllowRule.parse(rule) for rule in settings.outbound.allow]
        self._on_loopback = settings.on_loopback
        self._credential = settings.temporal_callback.token
        self._tls, self._temporal_tls = _tls_contexts(settings)
        if self._credential is not None:
            self._credential.read()
        self._proxy = ForwardProxy(settings.outbound.proxy) if settings.outbound.proxy else None
        self._resolver = _CheckedResolver(self._on_loopback)
        self._session = aiohttp.ClientSession(
            # With no DNS cache, each new connection's address is checked as it is made.
            connector=NotingConnector(limit=0, resolver=self._resolver, use_dns_cache=False),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": f"nexusgw/{version('nexusgw')}"},
            # aiohttp would label an empty body as bytes, which turns a result of None into b"".
            skip_auto_headers=["Content-Type"],
            max_field_size=limits.ALL_HEADERS_BYTES,
            max_headers=limits.HEADER_COUNT,
        )
        # aiohttp would send a PUT or a DELETE again by itself when a connection breaks.
        self._session._retry_connection = False

    def check(self, url: str, what: str) -> None:
        """Refuse, as a caller's mistake, a URL that the gateway may not reach."""
        if (parsed := parse_url(url)) is None:
            raise bad_request(f"The {what} must begin with http:// or https://, then a host.")
        if not self.allows(parsed):
            raise bad_request(
                f"The {what} {quoted(str(parsed.origin()))} is not allowed. "
                "Ask the gateway's operator to add it to outbound.allow."
            )

    def allows(self, url: URL) -> bool:
        if self._on_loopback and is_loopback(url.host or ""):
            return True
        return any(rule.matches(url) for rule in self._rules)

    async def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        *,
        to_temporal: bool = False,
        to_provider: bool = False,
        timeout: float = TIMEOUT_SECONDS,
        reply_bytes: int | None = None,
    ) -> Reply:
        """`to_temporal` is for a URL that matched `temporal_callback_url`, and for no other.
        `to_provider` is for the identity provider, which is left out of `outbound.allow` so that
        callers cannot send callbacks there.

        Without `reply_bytes` the status is the answer, whatever follows it.
        """
        parsed = parse_url(url)
        if parsed is None or not (to_temporal or to_provider or self.allows(parsed)):
            raise NotAllowed("the URL is not in outbound.allow")
        basic = basic_authorization(url)
        if basic and "authorization" not in map(str.lower, headers):
            headers = {**headers, "Authorization": basic}
        if to_temporal and self._credential is not None:
            headers = {name: v for name, v in headers.items() if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {self._credential.read()}"
        # The gateway's other connection to Temporal is direct, and so is this one.
        proxy = None if to_temporal else self.proxy_for(parsed)
        status_line = StatusLine()
        try:
            async with self._session.request(
                method,
                parsed,
                headers=headers,
                data=body or None,
                allow_redirects=False,
                ssl=self._temporal_tls if to_temporal else self._tls,
                proxy=proxy.url_with_credential() if proxy else None,
                timeout=aiohttp.ClientTimeout(total=timeout, connect=_CONNECT_SECONDS),
            ) as response:
                if proxy and response.status == 407:
                    raise Unreachable("the proxy wants another credential (HTTP 407)")
                return await _read(response, reply_bytes)
        except _FAULTS as error:  # First, since a bad certificate is also a ValueError.
            if reply_bytes is None and (status := status_line.success):
                return Reply(status, {}, b"", truncated=True)
            raise _unreachable(error, timeout) from None
        except SetupError:
            raise Unreachable("the proxy's credential cannot be read") from None
        except ValueError:
            raise NotAllowed("the URL or a header cannot be sent") from None

    async def post(
        self, url: str, headers: Mapping[str, str], body: bytes, **options: Any
    ) -> Reply:
        return await self.request("POST", url, headers, body, **options)

    def proxy_for(self, url: URL) -> ForwardProxy | None:
        return self._proxy if self._proxy and self._proxy.serves(url) else None

    async def resolve(self, host: str, port: int) -> list[ResolveResult]:
        """The addresses of a host that may be reached."""
        return await self._resolver.resolve(host, port, socket.AF_UNSPEC)

    async def close(self) -> None:
        await self._session.close()


async def _read(response: aiohttp.ClientResponse, reply_bytes: int | None) -> Reply:
    data, limit, is_whole = bytearray(), reply_bytes or _REPLY_BYTES, False
    try:
        async with asyncio.timeout(None if reply_bytes else _BODY_SECONDS):
            while len(data) <= limit and (chunk := await response.content.readany()):
                data += chunk
        is_whole = len(data) <= limit
    except _FAULTS:
        if reply_bytes:
            raise
    return Reply(response.status, response.headers, bytes(data[:limit]), truncated=not is_whole)


def _unreachable(error: Exception, timeout: float) -> Unreachable:
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return Unreachable(f"no connection within {_CONNECT_SECONDS} s")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return Unreachable(f"the proxy refused to connect (HTTP {error.status})")
    if isinstance(error, TimeoutError):
        return Unreachable(f"no reply within {timeout:g} s", maybe_sent=True)
    return Unreachable(
        f"the connection failed ({type(error).__name__})",
        maybe_sent=not isinstance(error, aiohttp.ClientConnectorError),
    )


class _CheckedResolver(aiohttp.ThreadedResolver):
    def __init__(self, on_loopback: bool) -> None:
        super().__init__()
        self._on_loopback = on_loopback

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        loopback = self._on_loopback or is_loopback(host)
        results = await super().resolve(host, port, family)
        allowed = [r for r in results if may_resolve_to(r["host"], loopback=loopback)]
        if not allowed:
            raise NotAllowed("the name resolves to a loopback or link-local address")
        return allowed


def _tls_contexts(settings: Settings) -> tuple[ssl.SSLContext, ssl.SSLContext]:
    """One for everybody, and one for Temporal, which alone sees the client certificate."""
    general, temporal = ssl.create_default_context(), ssl.create_default_context()
    identity = settings.temporal_callback
    try:
        if settings.outbound.ca_file:
            general.load_verify_locations(settings.outbound.ca_file)
            temporal.load_verify_locations(settings.outbound.ca_file)
        if identity.cert_file:
            temporal.load_cert_chain(identity.cert_file, identity.key_file)
    except OSError as error:
        raise SetupError(
            f"Cannot load outbound.ca_file or the temporal_callback certificate: {error}."
        ) from None
    return general, temporal
