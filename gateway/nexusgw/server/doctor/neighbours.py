"""The check for another gateway on this one's task queues."""

from collections.abc import AsyncIterator

from nexusgw.base.reports import Code, Report, ok
from nexusgw.server.doctor import findings
from nexusgw.server.doctor.cluster import live_pollers
from nexusgw.server.gateway import Gateway
from nexusgw.temporal.own_work import ledger_in


async def other_ledgers(gateway: Gateway) -> AsyncIterator[Report]:
    """A queue that the app itself names is left out: its workflows belong to no ledger."""
    unnamed = {spec.task_queue for service in gateway.services for spec in service.workers}
    unnamed.add(gateway.settings.task_queue)
    queues = [(name, kind) for name, kind in gateway.task_queues if name in unnamed]
    queues += [(endpoint.poll, "nexus") for endpoint in gateway.registry.all() if endpoint.poll]
    others: dict[tuple[Code, str], str] = {}
    for name, kind in queues:
        code = findings.POLLED_QUEUE_SHARED if kind == "nexus" else findings.TASK_QUEUE_SHARED
        for poller in await live_pollers(gateway.temporal, name, kind):
            if ledger_in(poller.identity) not in (None, gateway.deployment.ledger_id):
                others[code, name] = poller.identity
    for (code, name), identity in others.items():
        yield Report(code, f"A gateway with another database polls the queue {name!r}: {identity}.")
    if not others:
        yield ok("No gateway with another database polls this one's task queues.")
