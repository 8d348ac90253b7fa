"""What waits, as the API and the metrics show it."""

from collections import Counter

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from nexusgw.engine.waits import Wait
from nexusgw.ledger.records import Operation
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.views import View, time_view
from nexusgw.telemetry.metrics import OTHER

_LABELS = ("nexus_endpoint", "nexus_service", "nexus_operation", "reason")
_SERIES = 200  # Callers can invent names, for a target that declares none.


def wait_view(wait: Wait | None, of: Operation, *, names_others: bool = True) -> View | None:
    """The operation ahead may be another caller's, which only some may know of."""
    if wait is None:
        return None
    ahead = wait.behind
    return {
        "reason": wait.reason,
        "pattern": wait.pattern,
        "since": time_view(wait.since),
        "until": time_view(wait.until),
        "behind": ahead.token
        if ahead and (names_others or ahead.caller.key == of.caller.key)
        else None,
    }


async def line_gauges(gateway: Gateway) -> list[Metric]:
    names, now = {e.id: e.name for e in gateway.registry.all()}, gateway.ledger.now()
    counts, ages = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for rank, crowd in enumerate(await gateway.engine.waits.crowds()):
        route = crowd.route
        name = (route.service, route.operation) if rank < _SERIES else (OTHER, OTHER)
        labels: tuple[str, ...] = (names.get(route.endpoint_id, OTHER), *name, crowd.reason)
        counts[labels] += crowd.operations
        if crowd.reason != "delay":
            ages[labels] = max(ages[labels], now - crowd.since)
    waiting = GaugeMetricFamily(
        "nexusgw_waiting_operations", "Operations that wait for a turn.", labels=_LABELS
    )
    age = GaugeMetricFamily(
        "nexusgw_waiting_age_seconds", "How long the oldest of them has waited.", labels=_LABELS
    )
    for labels, count in counts.items():
        waiting.add_metric(labels, count)
    for labels, milliseconds in ages.items():
        age.add_metric(labels, milliseconds / 1000)
    return [waiting, age]
