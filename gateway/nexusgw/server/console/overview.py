"""The first page, with its chart and the doctor's findings."""

from collections import Counter, defaultdict

from aiohttp import web

from nexusgw.server.console.visit import Visit
from nexusgw.server.doctor.doctor import examine

_OLDEST = 8
_MINUTE_MS = 60_000


async def overview(visit: Visit) -> web.Response:
    gateway, ledger = visit.gateway, visit.gateway.ledger
    totals: Counter[str] = Counter()
    by_endpoint: dict[str, Counter[str]] = defaultdict(Counter)
    for count in await ledger.operations.counts():
        totals[count.state] += count.operations
        by_endpoint[count.endpoint_id][count.state] += count.operations
    busiest = sorted(by_endpoint.items(), key=lambda item: -item[1].total())
    known = await gateway.registry.readable(by_endpoint)
    owed, owed_since = await ledger.outbox.backlog()
    return visit.page(
        "overview",
        totals=totals,
        endpoints=[(known[id], counts) for id, counts in busiest if id in known],
        oldest=await ledger.operations.oldest_open(_OLDEST, attended=True),
        owed=owed,
        owed_since=owed_since,
        letters=await ledger.dead_letters.count(),
    )


async def chart(visit: Visit) -> web.Response:
    """A process counts the whole day at first, so the overview's script fills this in too."""
    activity = visit.gateway.ledger.activity
    periods = {
        "Last hour": await activity.stretches(2 * _MINUTE_MS, 30),
        "Last day": await activity.stretches(60 * _MINUTE_MS, 24),
    }
    return visit.page("chart", periods=periods)


async def doctor(visit: Visit) -> web.Response:
    """It may take seconds, so the overview only links to it, and its script fills it in."""
    by_severity = defaultdict(list)
    for finding in await examine(visit.gateway):
        by_severity[finding.severity].append(finding)
    return visit.page("doctor", by_severity=by_severity)
