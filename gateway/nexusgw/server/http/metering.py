"""Counting, timing and tracing start requests."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter

from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.protocol.errors import STATUS, RequestIdReused
from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.errors import error_response
from nexusgw.telemetry import tracing
from nexusgw.telemetry.metrics import OTHER, RouteMetrics

_OUTCOMES = {200: "succeeded", 201: "started"} | {s: name.lower() for name, s in STATUS.items()}
_W3C = ("traceparent", "tracestate")
_STALE_SECONDS = 5  # A gRPC server may gain methods.
_DESCRIBE_SECONDS = 0.05  # A target that has just served a call answers from memory.

ENDPOINT = web.RequestKey("endpoint", Endpoint)
"""A start request's endpoint, once its caller may use it."""

Handler = Callable[[web.Request], Awaitable[web.Response]]


@dataclass(slots=True)
class _Declared:
    """An endpoint's series. Only names that its target or its policies declare have their own."""

    version: int
    other: RouteMetrics
    names: set[tuple[str, str]] = field(default_factory=set)
    read_at: float = -math.inf
    series: dict[tuple[str, str], RouteMetrics] = field(default_factory=dict)


class Meter:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._unknown = RouteMetrics(OTHER, OTHER, OTHER)
        self._endpoints: dict[str, _Declared] = {}

    def around(self, start: Handler) -> Handler:
        async def metered(request: web.Request) -> web.Response:
            began, reused = perf_counter(), False
            try:
                response = await start(request)
            except Exception as error:
                response, reused = error_response(error), isinstance(error, RequestIdReused)
            seconds = perf_counter() - began
            name = request.match_info["service"], request.match_info["operation"]
            series = await self._series(request.get(ENDPOINT), name)
            series.answered(_outcome(response), seconds)
            if reused:
                series.conflicts.inc()
            elif _is_replay(response):
                series.replays.inc()
            return response

        if (tracer := tracing.tracer) is None:
            return metered

        async def traced(request: web.Request) -> web.Response:
            parent = {name: request.headers.get(name, "") for name in _W3C}
            with tracer.span("start", parent):
                response = await metered(request)
                status, replayed = response.status, _is_replay(response)
                tracer.end_with(
                    _outcome(response), failed=status >= 500, status=status, replayed=replayed
                )
                return response

        return traced

    async def _series(self, endpoint: Endpoint | None, name: tuple[str, str]) -> RouteMetrics:
        if endpoint is None:
            return self._unknown
        declared = self._endpoints.get(endpoint.id)
        if declared is None or declared.version < endpoint.version:
            other = RouteMetrics(endpoint.name, OTHER, OTHER)
            declared = self._endpoints[endpoint.id] = _Declared(endpoint.version, other)
        if series := declared.series.get(name):
            return series
        if name not in declared.names and perf_counter() - declared.read_at > _STALE_SECONDS:
            declared.names |= await self._names(endpoint)
            declared.read_at = perf_counter()
        if name not in declared.names:
            return declared.other
        return declared.series.setdefault(name, RouteMetrics(endpoint.name, *name))

    async def _names(self, endpoint: Endpoint) -> set[tuple[str, str]]:
        policies = self._gateway.settings.policies if endpoint.built_in else endpoint.policies
        patterns = (pattern.partition("/") for pattern in policies)
        names = {(service, name) for service, _, name in patterns if "*" not in (service, name)}
        with suppress(HandlerError, TimeoutError):
            async with asyncio.timeout(_DESCRIBE_SECONDS):
                signatures = await self._gateway.targets.of(endpoint).describe()
            names |= {(signature.service, signature.operation) for signature in signatures}
        return names


def _outcome(response: web.Response) -> str:
    if response.status == 424:
        return response.headers["Nexus-Operation-State"]
    return _OUTCOMES.get(response.status, "bad_request")


def _is_replay(response: web.Response) -> bool:
    return "Idempotent-Replayed" in response.headers
