"""The `turns` and `line_lengths` tables. Each route has one line, and a key may span several.

One replica at a time changes them. It reads the notices in order, and begins what may begin, in
one transaction. So limits are counted exactly. A row of `turns` is:

- `delayed`, until its operation is due;
- `behind`, while an earlier row has its key;
- `ready`, when only a slot, a rate or a pause can hold it up;
- `begun`, until its holder leaves, or returns for another attempt.
"""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Literal, NamedTuple

from nexusgw.ledger.records import Message, Route
from nexusgw.ledger.tables import notices, outbox
from nexusgw.ledger.tables.notices import WORK_LINE, NoticeRow, line_of, route_named
from nexusgw.store.database import Database, Row, Transaction

# The `ready_at` of one that returns. It has its slot, so it must not stand behind those who wait.
_VERY_FRONT = 0

_LEAVE = "DELETE FROM turns WHERE holder = $1 RETURNING key"
_JOIN = """
    INSERT INTO turns (holder, ticket, line, route, key, since, ready_at, stage) VALUES (
        $1, $2, $3, $4, $5, $6, $7,
        CASE WHEN $8 THEN 'delayed'
            WHEN EXISTS (SELECT 1 FROM turns WHERE key = $5) THEN 'behind' ELSE 'ready' END
    ) ON CONFLICT DO NOTHING
"""
_RETURN = f"""
    UPDATE turns SET stage = 'ready', ready_at = {_VERY_FRONT}, ticket = $2, since = $3
    WHERE holder = $1
"""
# With `key = $1` and one very busy key, PostgreSQL would walk all rows by position for any key.
_FIRST_OF_KEY = "FROM turns WHERE key BETWEEN $1 AND $1 ORDER BY key, position LIMIT 1"
# The next of a key goes to the back of those who are ready, so a busy key holds up no other.
_PASS_KEY_ON = f"""
    UPDATE turns SET stage = 'ready', ready_at = $2
    WHERE stage = 'behind' AND position = (SELECT position {_FIRST_OF_KEY})
"""
_BEGIN = "UPDATE turns SET stage = 'begun', slot = $2 WHERE holder = $1"
_BEGIN_WORK = f"""
    UPDATE turns SET stage = 'begun', slot = route WHERE stage = 'ready' AND line = {WORK_LINE}
    RETURNING holder, route
"""
# One step through the index for each line, however long the lines are.
_EACH_READY_LINE = """
    WITH RECURSIVE found (line) AS (
        SELECT min(line) FROM turns WHERE stage = 'ready'
        UNION ALL
        SELECT (SELECT min(line) FROM turns WHERE stage = 'ready' AND line > found.line)
        FROM found WHERE line IS NOT NULL
    )
    SELECT {} FROM found WHERE line IS NOT NULL
"""
_READY_COLUMNS = ("ready_at", "position", "holder", "ticket", "slot")
_IN_ORDER = "FROM turns WHERE stage = 'ready' AND line = {} ORDER BY ready_at, position"
_FIRST = f"{_IN_ORDER.format('found.line')} LIMIT 1"
_READY_ROUTES = _EACH_READY_LINE.format(f"(SELECT route {_FIRST})")
# A subquery for each column. A join, planned while the table was small, could read all of it.
_HEADS = _EACH_READY_LINE.format(
    ", ".join(f"(SELECT {column} {_FIRST})" for column in (*_READY_COLUMNS, "route"))
    + f", (SELECT position {_FIRST} OFFSET 1)"
)
_FRONT = f"SELECT {', '.join(_READY_COLUMNS)} {_IN_ORDER.format('$1')} LIMIT $2"
_SLOTS_TAKEN = "SELECT count(*) FROM turns WHERE slot = $1"
_LENGTHEN = """
    INSERT INTO line_lengths VALUES ($1, $2, $3)
    ON CONFLICT (line) DO UPDATE SET count = line_lengths.count + excluded.count
"""

_LENGTHS = """
    SELECT route, CAST(sum(count) AS BIGINT), CAST(sum(unread) AS BIGINT) FROM (
        SELECT route, count, 0 AS unread FROM line_lengths
        UNION ALL SELECT route, queued, CASE WHEN kind = 'joins' THEN 1 ELSE 0 END
        FROM line_notices WHERE queued <> 0
    ) AS parts GROUP BY route
"""
_CENSUS = """
    SELECT route, stage, holder < 0, count(*), min(since) FROM turns WHERE stage <> 'begun'
    GROUP BY route, stage, holder < 0
"""
_ROW = "SELECT holder, stage, key, slot, since FROM turns WHERE holder = $1"
_FIRST_WITH_KEY = f"SELECT holder {_FIRST_OF_KEY}"
_SLOTS = f"""
    SELECT ({_SLOTS_TAKEN}), (SELECT holder FROM turns WHERE slot = $1 ORDER BY position LIMIT 1)
"""
_LONGEST_WAITING = """
    SELECT holder FROM turns WHERE line = $1 AND stage IN ('behind', 'ready')
    ORDER BY position LIMIT 1
"""
_AWAITED_WORK = """
    SELECT -holder FROM turns AS t WHERE slot = $1
    AND EXISTS (SELECT 1 FROM turns WHERE key = t.key AND position > t.position)
"""

RowStage = Literal["delayed", "behind", "ready", "begun"]


class Ready(NamedTuple):
    """A row at the front of its line. These sort in the order in which they should begin."""

    ready_at: int
    position: int
    operation_id: int
    ticket: int
    slot: str | None
    route: Route

    @property
    def has_returned(self) -> bool:
        """It has had its turn, and is back for another attempt."""
        return self.ready_at == _VERY_FRONT


class Head(NamedTuple):
    """The first of those who are ready in a line."""

    row: Ready
    is_alone: bool


class TurnRow(NamedTuple):
    holder: int
    stage: RowStage
    key: bytes | None
    slot: str | None
    since: int


class LineLength(NamedTuple):
    route: Route
    operations: int
    unread: int
    """How many of them have only just joined, and may be about to begin."""


class Headcount(NamedTuple):
    """The operations of one route that wait at one stage."""

    route: Route
    stage: RowStage
    is_work: bool
    operations: int
    since: int
    """When the oldest joined or, if they are delayed, when the first is due."""


class LockedLines:
    """The lines, within a transaction that has them to itself."""

    def __init__(self, transaction: Transaction, now: int) -> None:
        self.transaction = transaction
        self.now = now
        self.sent_messages = False
        self._growth: Counter[tuple[int, str]] = Counter()

    async def read_notices(self, limit: int) -> list[NoticeRow]:
        """Bring `turns` up to date. Only a holder's latest notice counts."""
        read = await notices.take(self.transaction, limit)
        for notice in read:
            self._growth[notice.line, notice.route] += notice.queued
        latest = _in_order_due(sorted({n.holder: n for n in read if n.kind}.values()))
        returning = [(n.holder, n.ticket, n.since) for n in latest if n.kind == "returns"]
        # Any ticket but the first may have left a row behind.
        leaving = [
            (n.holder,) for n in latest if n.kind == "leaves" or (n.ticket and n.kind != "returns")
        ]
        joining = [
            (n.holder, n.ticket, n.line, n.route, n.key, n.since, self.now, n.kind == "delayed")
            for n in latest
            if n.kind not in ("leaves", "returns")
        ]
        freed = {key for (key,) in await self._run(_LEAVE, leaving) if key is not None}
        await self._run(_JOIN, joining)
        await self._run(_RETURN, returning)
        await self._run(_PASS_KEY_ON, [(key, self.now) for key in freed])
        if any(notice.line == WORK_LINE for notice in latest):
            await self._begin_work()
        return read

    async def heads(self) -> list[Head]:
        return [
            Head(Ready._make((*row, route_named(route))), second is None)
            for *row, route, second in await self.transaction.run(_HEADS)
        ]

    async def front(self, route: Route, limit: int) -> list[Ready]:
        rows = await self._run(_FRONT, [(line_of(route)[0], limit)])
        return [Ready._make((*row, route)) for row in rows]

    async def slots_taken(self, scope: str) -> int:
        return int((await self._run(_SLOTS_TAKEN, [(scope,)]))[0][0])

    async def mark_begun(self, begun: Sequence[tuple[Ready, str | None]]) -> None:
        """Each comes with the scope in which it takes a slot."""
        self._growth.subtract(line_of(row.route) for row, _ in begun)
        await self._run(_BEGIN, [(row.operation_id, scope) for row, scope in begun])

    async def store_lengths(self) -> None:
        """A line that as many have joined as have left it is not written."""
        await self._run(_LENGTHEN, [(*line, by) for line, by in self._growth.items() if by])

    async def _begin_work(self) -> None:
        for holder, route in await self.transaction.run(_BEGIN_WORK):
            kind, id = turn_message(route_named(route).service), str(-holder)
            message = Message(
                ref=f"{kind}/{id}", kind=kind, destination=kind, body=id.encode(), due_at=self.now
            )
            insertion, self.sent_messages = outbox.insertion(message), True
            await self._run(insertion.sql, [insertion.args])

    async def _run(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        return await self.transaction.run(sql, rows) if rows else []


class LineTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[LockedLines]:
        async with self._database.transaction(exclusive=True) as transaction:
            yield (lines := LockedLines(transaction, self._database.now()))
            await lines.store_lengths()

    async def has_notices(self) -> bool:
        return (await self._database.fetch("SELECT min(id) FROM line_notices"))[0][0] is not None

    async def with_any_ready(self) -> list[Route]:
        return [route_named(route) for (route,) in await self._database.fetch(_READY_ROUTES)]

    async def lengths(self) -> list[LineLength]:
        """From a running count. A delayed operation is in no line yet."""
        rows = await self._database.fetch(_LENGTHS)
        return [LineLength(route_named(route), *counts) for route, *counts in rows]

    async def census(self) -> list[Headcount]:
        """Its cost grows with the number that wait."""
        rows = await self._database.fetch(_CENSUS)
        return [Headcount(route_named(route), *rest) for route, *rest in rows]

    async def row_of(self, holder: int) -> TurnRow | None:
        row = await self._database.lookup(_ROW, holder)
        return TurnRow._make(row) if row else None

    async def first_with(self, key: bytes) -> int | None:
        """An operation's ID."""
        rows = await self._database.fetch(_FIRST_WITH_KEY, key)
        return abs(rows[0][0]) if rows else None

    async def longest_waiting(self, route: Route) -> int | None:
        rows = await self._database.fetch(_LONGEST_WAITING, line_of(route)[0])
        return rows[0][0] if rows else None

    async def slots(self, scope: str) -> tuple[int, int | None]:
        """How many are taken, and the ID of the oldest operation that has one."""
        [(taken, oldest)] = await self._database.fetch(_SLOTS, scope)
        return taken, oldest

    async def awaited_work(self, route: Route) -> list[int]:
        """The operations whose work has a turn that other work waits for."""
        return [id for (id,) in await self._database.fetch(_AWAITED_WORK, line_of(route)[1])]


def turn_message(service: str) -> str:
    """The kind of message that tells a service that the turn of an operation's work has come."""
    return f"{service}.turn"


def _in_order_due(read: list[NoticeRow]) -> list[NoticeRow]:
    """Delays that end within one sweep share a commit, which keeps no order."""
    due = iter(sorted((n for n in read if n.kind == "due"), key=lambda n: (n.since, n.holder)))
    return [next(due) if notice.kind == "due" else notice for notice in read]
