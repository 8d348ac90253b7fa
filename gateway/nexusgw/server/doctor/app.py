"""The check of the app's own code."""

from collections.abc import AsyncIterator

from nexusgw.base.reports import Report, ok
from nexusgw.server.doctor.findings import TYPE_CANNOT_CROSS
from nexusgw.server.gateway import Gateway


async def types(gateway: Gateway) -> AsyncIterator[Report]:
    for obstacle in gateway.obstacles:
        yield Report(TYPE_CANNOT_CROSS, obstacle)
    if not gateway.obstacles:
        yield ok("No type of the app's is known to fail as JSON.")
