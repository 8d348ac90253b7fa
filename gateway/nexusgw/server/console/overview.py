"""The first page, and what it sums up: the callbacks owed and the doctor's findings."""

import asyncio
from collections import Counter, defaultdict

from aiohttp import web

from nexusgw.ledger.records import Delivery
from nexusgw.server.console.visit import Visit
from nexusgw.server.doctor.doctor import examine

_OLDEST, _CALLBACKS = 8, 50


async def overview(visit: Visit) -> web.Response:
    gateway, ledger = visit.gateway, visit.gateway.ledger
    totals: Counter[str] = Counter()
    by_endpoint: dict[str, Counter[str]] = defaultdict(Counter)
    for count in await ledger.operations.counts():
        totals[count.state] += count.operations
        by_endpoint[count.endpoint_id][count.state] += count.operations
    busiest = sorted(by_endpoint.items(), key=lambda item: -item[1].total())
    owed, owed_since = await ledger.outbox.backlog()
    return visit.page(
        "overview",
        totals=totals,
        endpoints=[(await gateway.registry.find(id), counts) for id, counts in busiest],
        oldest=await ledger.operations.oldest_open(_OLDEST),
        owed=owed,
        owed_since=owed_since,
        letters=await ledger.dead_letters.count(),
    )


async def callbacks(visit: Visit) -> web.Response:
    ledger = visit.gateway.ledger
    pending = [e for e in await ledger.outbox.pending(_CALLBACKS) if isinstance(e, Delivery)]
    rows = await asyncio.gather(*(ledger.operations.get(each.operation_id) for each in pending))
    about = (each.operation or row for each, row in zip(pending, rows, strict=True))
    shown = [(each, found) for each, found in zip(pending, about, strict=True) if found]
    owed, _ = await ledger.outbox.backlog()
    return visit.page("callbacks", deliveries=shown, owed=owed)


async def doctor(visit: Visit) -> web.Response:
    """It may take seconds, so the overview only links to it, and its script fills it in."""
    by_severity = defaultdict(list)
    for finding in await examine(visit.gateway):
        by_severity[finding.severity].append(finding)
    return visit.page("doctor", by_severity=by_severity)
