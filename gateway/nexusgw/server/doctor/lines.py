"""Checks of what waits for a turn."""

from collections.abc import AsyncIterator

from nexusgw.base.reports import Report, ok
from nexusgw.server.doctor import findings
from nexusgw.server.gateway import Gateway

_STUCK_MS = 5 * 60_000
_NAMED = 5


async def waiting(gateway: Gateway) -> AsyncIterator[Report]:
    """A long wait for a rate is as planned. One behind an operation may be a deadlock."""
    ledger, waits, reports = gateway.ledger, gateway.engine.waits, []
    for endpoint in gateway.registry.all():
        if endpoint.paused:
            message = f"Endpoint {endpoint.name!r} has paused {', '.join(endpoint.paused)}."
            reports.append(Report(findings.PAUSED, message))
    for crowd in await waits.crowds():
        minutes = (waited := ledger.now() - crowd.since) // 60_000
        if crowd.reason not in ("serialize_by", "max_concurrency") or waited <= _STUCK_MS:
            continue
        id = await ledger.lines.longest_waiting(crowd.route)
        oldest = await ledger.operations.get(id) if id else None
        wait = await waits.of(oldest) if oldest else None
        # Behind one that has only just begun, it is in a line that moves.
        if oldest and wait and wait.behind and ledger.now() - wait.behind.began_at > _STUCK_MS:
            route = oldest.route
            message = (
                f"A call to {route.endpoint}/{route.service}/{route.operation} has waited for "
                f"{minutes} minutes, behind {wait.behind.token}."
            )
            reports.append(Report(findings.LINE_STUCK, message))
        if len(reports) >= _NAMED:
            break
    for report in reports or [ok("Nothing is paused, and no line has stood still for long.")]:
        yield report
