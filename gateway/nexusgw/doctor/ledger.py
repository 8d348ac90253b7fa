"""Checks of the database."""

from collections.abc import AsyncIterator

from nexusgw._reports import Report, ok
from nexusgw._tasks import Outage
from nexusgw.doctor import findings
from nexusgw.gateway import Gateway
from nexusgw.store.migrate import scripts, stored_version
from nexusgw.store.store import MIGRATIONS

_OVERDUE_MS = 60_000
_SAMPLE = 1000


async def schema(gateway: Gateway) -> AsyncIterator[Report]:
    database = gateway.store.database
    try:
        await database.check()
        stored = await stored_version(database, "gateway")
    except Outage:
        yield Report(findings.DATABASE_DOWN, "The database does not answer, or takes no writes.")
        return
    known = len(scripts(MIGRATIONS, database.dialect))
    if stored > known:
        yield Report(
            findings.SCHEMA_NEWER, f"The schema is at {stored}; this gateway knows {known}."
        )
    else:
        yield ok(f"The schema is at version {stored}.")


async def backlog(gateway: Gateway) -> AsyncIterator[Report]:
    store = gateway.store
    overdue = store.now() - _OVERDUE_MS
    timers = await store.operations.count_due(overdue)
    failing = sum(delivery.tries >= 3 for delivery in await store.outbox.pending(_SAMPLE))
    callbacks = await store.outbox.count_due(overdue) + failing
    letters = await store.dead_letters.count()
    if timers:
        yield Report(findings.TIMER_BACKLOG, f"Operations unattended for over a minute: {timers}.")
    if callbacks:
        yield Report(findings.CALLBACK_BACKLOG, f"Callbacks overdue or failing: {callbacks}.")
    if letters:
        yield Report(findings.DEAD_LETTERS, f"Dead letters waiting for a person: {letters}.")
    if not (timers or callbacks or letters):
        yield ok("Nothing is overdue, and there are no dead letters.")
