"""Which metric series a start is counted in. Callers can invent names, and series must be few."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter

from nexusrpc import HandlerError

from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.gateway import Gateway
from nexusgw.telemetry.metrics import OTHER, RouteMetrics

_STALE_SECONDS = 5  # A gRPC server may gain methods.
_DESCRIBE_SECONDS = 0.05  # A target that has just served a call answers from memory.


@dataclass(slots=True)
class _Declared:
    """An endpoint's series. Only names that its target or its policies declare have their own."""

    version: int
    other: RouteMetrics
    names: set[tuple[str, str]] = field(default_factory=set)
    read_at: float = -math.inf
    series: dict[tuple[str, str], RouteMetrics] = field(default_factory=dict)


class Series:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._unknown = RouteMetrics(OTHER, OTHER, OTHER)
        self._endpoints: dict[str, _Declared] = {}

    async def of(self, endpoint: Endpoint | None, name: tuple[str, str]) -> RouteMetrics:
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
