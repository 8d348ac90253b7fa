"""Running the checks."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from functools import partial

from nexusgw.base.log import log_fault
from nexusgw.base.reports import Report
from nexusgw.server.doctor import app, cluster, ledger, lines, neighbours, provider, proxy, wiring
from nexusgw.server.doctor.findings import NOT_INSPECTED, Finding
from nexusgw.server.gateway import Gateway

Check = Callable[[Gateway], AsyncIterator[Report]]

_CHECK_SECONDS = 15
_OWN: Mapping[str, Check] = {
    "schema": ledger.schema,
    "sqlite": ledger.sqlite,
    "records": ledger.records,
    "backlog": ledger.backlog,
    "lines": lines.waiting,
    "types": app.types,
    "identity provider": provider.identity_provider,
    "proxy": proxy.variables,
    "temporal": cluster.health,
}
_THROUGH_TEMPORAL: Mapping[str, Check] = {
    "pollers": cluster.pollers,
    "other ledgers": neighbours.other_ledgers,
    "endpoints": wiring.endpoints,
    "callback template": wiring.callback_template,
    "allowed addresses": wiring.allowed_addresses,
    "open operations": cluster.open_operations,
}


async def examine(gateway: Gateway) -> list[Finding]:
    own = {**_OWN, **(_THROUGH_TEMPORAL if gateway.temporal.configured else {})}
    checks: dict[str, Callable[[], AsyncIterator[Report]]]
    checks = {name: partial(check, gateway) for name, check in own.items()}
    for service in gateway.services:
        checks |= service.checks
    results = await asyncio.gather(*(_run(name, check) for name, check in checks.items()))
    return [finding for findings in results for finding in findings]


async def _run(name: str, check: Callable[[], AsyncIterator[Report]]) -> list[Finding]:
    """What cannot be inspected is a warning, never a pass."""
    reports = []
    try:
        async with asyncio.timeout(_CHECK_SECONDS):
            async for report in check():
                reports.append(report)
    except Exception as error:
        reference = log_fault(f"The doctor could not inspect {name}", error)
        reports.append(Report(NOT_INSPECTED, f"It could not be inspected ({reference})."))
    return [Finding(name, r.code.severity, r.code.name, r.message, r.code.remedy) for r in reports]
