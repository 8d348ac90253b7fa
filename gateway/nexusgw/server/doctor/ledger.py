"""Checks of the database."""

import sqlite3
from collections.abc import AsyncIterator

from nexusgw.base.reports import Report, ok
from nexusgw.base.tasks import Outage
from nexusgw.server.doctor import findings
from nexusgw.server.gateway import Gateway
from nexusgw.store.migrate import all_schemas, stored_version
from nexusgw.store.sqlite import SQLite, may_corrupt_shared_files

_OVERDUE_MS = 60_000
_SAMPLE = 1000
_NAMED = 5


async def schema(gateway: Gateway) -> AsyncIterator[Report]:
    database = gateway.ledger.database
    try:
        await database.check()
        versions = [(s, await stored_version(database, s.component)) for s in all_schemas()]
    except Outage:
        yield Report(findings.DATABASE_DOWN, "The database does not answer, or takes no writes.")
        return
    for each, stored in versions:
        if stored > (known := len(each.scripts(database.dialect))):
            problem = f"The {each.component} schema is at {stored}; this gateway knows {known}."
            yield Report(findings.SCHEMA_NEWER, problem)
            return
    yield ok("This gateway knows the database's schema.")


async def sqlite(gateway: Gateway) -> AsyncIterator[Report]:
    database = gateway.ledger.database
    if not isinstance(database, SQLite) or not may_corrupt_shared_files(
        sqlite3.sqlite_version_info
    ):
        return
    if await database.has_other_writers():
        yield Report(
            findings.SQLITE_MAY_CORRUPT,
            f"Another process has written to the database, and SQLite {sqlite3.sqlite_version} "
            'has the "WAL-reset bug", which in rare cases corrupts a file that two write at once.',
        )
    else:
        yield ok("No other process has written to the database file since this one started.")


async def records(gateway: Gateway) -> AsyncIterator[Report]:
    """The background passes read every row that has work due, so they find those that matter."""
    unreadable = gateway.ledger.database.unreadable.recent()
    for table, ids in unreadable.items():
        some = ", ".join(map(str, ids[:_NAMED]))
        message = f"This replica cannot read {len(ids)} of the rows in {table}, such as {some}."
        yield Report(findings.RECORDS_UNREADABLE, message)
    if not unreadable:
        yield ok("Every record that this replica has come across could be read.")


async def backlog(gateway: Gateway) -> AsyncIterator[Report]:
    ledger = gateway.ledger
    overdue = ledger.now() - _OVERDUE_MS
    timers = await ledger.operations.count_due(overdue)
    failing = sum(delivery.tries >= 3 for delivery in await ledger.outbox.pending(_SAMPLE))
    callbacks = await ledger.outbox.count_due(overdue) + failing
    letters = await ledger.dead_letters.count()
    if timers:
        yield Report(findings.TIMER_BACKLOG, f"Operations unattended for over a minute: {timers}.")
    if callbacks:
        yield Report(findings.CALLBACK_BACKLOG, f"Callbacks overdue or failing: {callbacks}.")
    if letters:
        yield Report(findings.DEAD_LETTERS, f"Dead letters waiting for a person: {letters}.")
    if not (timers or callbacks or letters):
        yield ok("Nothing is overdue, and there are no dead letters.")
