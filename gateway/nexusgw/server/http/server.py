"""The listener."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web

from nexusgw.base.settings import Settings, SetupError
from nexusgw.protocol import limits
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.admin import AdminRoutes
from nexusgw.server.http.admin_endpoints import EndpointRoutes
from nexusgw.server.http.admin_erasures import ErasureRoutes
from nexusgw.server.http.admin_keys import KeyRoutes
from nexusgw.server.http.admin_recovery import RecoveryRoutes
from nexusgw.server.http.bodies import MEMORY
from nexusgw.server.http.catalogue import CatalogueRoutes
from nexusgw.server.http.connection import Connection
from nexusgw.server.http.errors import errors_as_http
from nexusgw.server.http.metrics import MetricsRoutes
from nexusgw.server.http.nexus import NexusRoutes
from nexusgw.server.http.probes import ProbeRoutes
from nexusgw.server.http.webhooks import WebhookRoutes

_BACKLOG = 2048
_CLOSE_SECONDS = 1
# uvloop accepts one connection from each descriptor in a turn of the loop. Turns are long under
# load, so with one descriptor a probe or a new caller would wait for seconds behind the others.
_DESCRIPTORS = 16


def bind(settings: Settings) -> socket.socket:
    """Take the port before anything else starts, so that a busy one is the only thing said."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, backlog=_BACKLOG
        )
    except OSError as error:
        reason = (error.strerror or "failed").partition(" (")[0]
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port}: {reason}. "
            "Stop what is there, or choose another --port or host."
        ) from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # Connections inherit both.
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # Drops a peer that has stopped reading its reply.
        milliseconds = round(settings.limits.idle_timeout * 1000)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, min(milliseconds, 2**30))
    return listener


def application(gateway: Gateway) -> web.Application:
    access = Access(gateway)
    app = web.Application(client_max_size=limits.BODY_BYTES)
    app[MEMORY] = gateway.engine.memory
    for group in (
        NexusRoutes,
        CatalogueRoutes,
        AdminRoutes,
        EndpointRoutes,
        ErasureRoutes,
        KeyRoutes,
        RecoveryRoutes,
    ):
        app.add_routes(group(gateway, access).routes())
    app.add_routes(WebhookRoutes(gateway).routes())
    app.add_routes(MetricsRoutes(gateway, access).routes())
    app.add_routes(ProbeRoutes(gateway.health).routes())
    return app


@asynccontextmanager
async def listening(
    gateway: Gateway, listener: socket.socket, pages: Iterable[web.RouteDef]
) -> AsyncIterator[None]:
    loop, settings = asyncio.get_running_loop(), gateway.settings
    tls = _tls_context(settings)
    app = application(gateway)
    app.add_routes(pages)
    runner = web.AppRunner(app, shutdown_timeout=_CLOSE_SECONDS)
    await runner.setup()
    manager = runner.server
    assert manager is not None
    # As a middleware, it would bring one of aiohttp's own onto every request.
    manager.request_handler = partial(errors_as_http, manager.request_handler)
    discarding = asyncio.Lock()

    def connection() -> Connection:
        return Connection(
            manager,
            discarding,
            loop=loop,
            access_log=None,
            keepalive_timeout=settings.limits.idle_timeout,  # Also bounds a slow request head.
            auto_decompress=False,  # `read_body` does it.
            max_line_size=limits.HEADER_BYTES,
            max_field_size=limits.HEADER_BYTES,
            max_headers=limits.HEADER_COUNT,
        )

    handshake = settings.limits.read_timeout if tls else None
    # `dup` applies this mode to every copy of the socket, in the other processes too.
    listener.setblocking(False)
    servers = [
        await loop.create_server(
            connection, sock=copy, backlog=_BACKLOG, ssl=tls, ssl_handshake_timeout=handshake
        )
        for copy in [listener, *(listener.dup() for _ in range(_DESCRIPTORS - 1))]
    ]
    try:
        yield
    finally:
        for server in servers:
            server.close()
        await runner.cleanup()


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls.cert_file, settings.tls.key_file)
    except OSError as error:
        raise SetupError(f"Cannot load tls.cert_file and tls.key_file: {error}.") from None
    return context
