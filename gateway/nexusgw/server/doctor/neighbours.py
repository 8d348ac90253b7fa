"""The check for another gateway on this one's task queues."""

from collections.abc import AsyncIterator

from nexusgw.base.reports import Report, ok
from nexusgw.server.doctor import findings
from nexusgw.server.doctor.cluster import live_pollers
from nexusgw.server.gateway import Gateway
from nexusgw.temporal.own_work import ledger_in


async def other_ledgers(gateway: Gateway) -> AsyncIterator[Report]:
    """A queue that the app itself names is left out: its workflows belong to no ledger."""
    built_in = {spec.task_queue for service in gateway.services for spec in service.workers}
    others: dict[str, set[str]] = {}
    for name, kind in gateway.task_queues:
        if name in built_in or name == gateway.settings.task_queue:
            for poller in await live_pollers(gateway.temporal, name, kind):
                if ledger_in(poller.identity) not in (None, gateway.deployment.ledger_id):
                    others.setdefault(name, set()).add(poller.identity)
    for name, identities in others.items():
        message = f"A gateway with another database polls the queue {name!r}: {min(identities)}."
        yield Report(findings.TASK_QUEUE_SHARED, message)
    if not others:
        yield ok("No gateway with another database polls this one's task queues.")
