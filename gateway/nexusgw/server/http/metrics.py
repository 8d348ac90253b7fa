"""`/metrics`: what the processes have counted, and gauges that are read from the database."""

import asyncio
import time
from collections import Counter

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric
from prometheus_client.core import GaugeMetricFamily

from nexusgw.base.tasks import Outage
from nexusgw.server.gateway import Gateway
from nexusgw.server.health import OK
from nexusgw.server.http.access import Access
from nexusgw.telemetry.metrics import OTHER, exposition

_GRANT = ("gateway", "metrics")
_LATE_MS = 60_000
_LINE_LABELS = ("nexus_endpoint", "nexus_service", "nexus_operation", "reason")
_LINE_SERIES = 200  # Callers can invent names, for a target that declares none.
# A reading is kept for longer the longer it took, so that scrapes never crowd out calls.
_REST, _MAX_REST_SECONDS = 20, 15


class MetricsRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._access = access
        self._reading = asyncio.Lock()
        self._gauges: list[Metric] = []
        self._good_until = 0.0

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/metrics", self.scrape)]

    async def scrape(self, request: web.Request) -> web.Response:
        """It names every endpoint, so it needs a key, though not one that can change anything."""
        principal = await self._access.authenticate(request.headers)
        main = self._gateway.registry.main
        if not (principal.has("viewer") or principal.has_exact_grant(main, *_GRANT)):
            grant = "/".join((main.name, *_GRANT))
            raise principal.refused(f"needs a role, or the grant {grant}, to read metrics.")
        gauges = [self._checks(), self._stalls(), *await self._from_database()]
        body = await asyncio.to_thread(exposition, gauges)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    def _checks(self) -> Metric:
        gauge = GaugeMetricFamily("nexusgw_ready", "1 if the check passes.", labels=["check"])
        for name, state in self._gateway.health.checks.items():
            gauge.add_metric([name], state == OK)
        return gauge

    def _stalls(self) -> Metric:
        seconds: dict[str, float] = {}
        for loop in self._gateway.health.loops:
            seconds[loop.name] = max(seconds.get(loop.name, 0), loop.stalled_for())
        gauge = GaugeMetricFamily(
            "nexusgw_pass_stalled_seconds",
            "How long a background pass has been trying without progress.",
            labels=["pass"],
        )
        for name, stalled in seconds.items():
            gauge.add_metric([name], stalled)
        return gauge

    async def _from_database(self) -> list[Metric]:
        """In an outage there are none: a zero or an old figure would look like good news."""
        if self._gateway.health.checks["database"] != OK:
            return []
        async with self._reading:
            if (began := time.monotonic()) >= self._good_until:
                try:
                    self._gauges = await self._read()
                except Outage:
                    return []
                took = time.monotonic() - began
                self._good_until = began + min(took * _REST, _MAX_REST_SECONDS)
            return self._gauges

    async def _read(self) -> list[Metric]:
        ledger = self._gateway.ledger
        owed, since = await ledger.outbox.backlog()
        now = ledger.now()
        gauges = {
            "late_timers": (
                "Operations whose retry, deadline, cancel or takeover is over a minute late.",
                await ledger.operations.count_due(now - _LATE_MS),
            ),
            "callback_backlog": ("Callbacks that are owed.", owed),
            "callback_backlog_age_seconds": (
                "How long the oldest callback has been owed.",
                0 if since is None else max(now - since, 0) / 1000,
            ),
            "dead_letters": ("Dead letters in all queues.", await ledger.dead_letters.count()),
        }
        plain = (GaugeMetricFamily(f"nexusgw_{name}", *gauge) for name, gauge in gauges.items())
        return [await self._open_operations(), *await _line_gauges(self._gateway), *plain]

    async def _open_operations(self) -> Metric:
        names = {endpoint.id: endpoint.name for endpoint in self._gateway.registry.all()}
        counts = Counter(dict.fromkeys(names.values(), 0))
        for endpoint_id, state, count in await self._gateway.ledger.operations.counts():
            if state == "running":
                counts[names.get(endpoint_id, OTHER)] += count
        gauge = GaugeMetricFamily(
            "nexusgw_open_operations", "Operations with no outcome.", labels=["nexus_endpoint"]
        )
        for name, count in counts.items():
            gauge.add_metric([name], count)
        return gauge


async def _line_gauges(gateway: Gateway) -> list[Metric]:
    names, now = {e.id: e.name for e in gateway.registry.all()}, gateway.ledger.now()
    counts, ages = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for rank, crowd in enumerate(await gateway.engine.waits.crowds()):
        route = crowd.route
        name = (route.service, route.operation) if rank < _LINE_SERIES else (OTHER, OTHER)
        labels: tuple[str, ...] = (names.get(route.endpoint_id, OTHER), *name, crowd.reason)
        counts[labels] += crowd.operations
        if crowd.reason != "delay":
            ages[labels] = max(ages[labels], now - crowd.since)
    waiting = GaugeMetricFamily(
        "nexusgw_waiting_operations", "Operations that wait for a turn.", labels=_LINE_LABELS
    )
    age = GaugeMetricFamily(
        "nexusgw_waiting_age_seconds",
        "How long the oldest of them has waited.",
        labels=_LINE_LABELS,
    )
    for labels, count in counts.items():
        waiting.add_metric(labels, count)
    for labels, milliseconds in ages.items():
        age.add_metric(labels, milliseconds / 1000)
    return [waiting, age]
