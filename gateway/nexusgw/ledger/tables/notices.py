"""The `line_notices` table: what a commit tells a line.

A commit only adds to it, so no call waits for the lines' lock, and no crash can come between
the end of one turn and the news of it.
"""

import hashlib
from functools import lru_cache
from typing import NamedTuple

import msgspec

from nexusgw.ledger.records import Change, LineNotice, Route
from nexusgw.store.columns import as_json
from nexusgw.store.database import Statement, Transaction

WORK_LINE = 0
"""The line of the turns that services take. Such a turn waits for nothing but its key."""

_COLUMNS = "kind, holder, ticket, line, route, key, since, queued"
_INSERT = f"INSERT INTO line_notices ({_COLUMNS}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)"
_TAKE = f"""
    DELETE FROM line_notices WHERE id IN (SELECT id FROM line_notices ORDER BY id LIMIT $1)
    RETURNING id, {_COLUMNS}
"""


class NoticeRow(NamedTuple):
    id: int
    kind: LineNotice | None
    """None if only the length of the line has changed."""
    holder: int
    ticket: int
    line: int
    route: str
    key: bytes | None
    since: int
    queued: int


def insertion(change: Change) -> Statement:
    id, turn = change.operation.id, change.operation.turn
    assert turn is not None
    line, route = line_of(change.operation.route)
    key = None if change.notice == "delayed" else turn.key
    args = (change.notice, id, turn.ticket, line, route, key, turn.since, change.queued)
    return Statement(_INSERT, args)


def work_joins(operation_id: int, route: Route, key: bytes, now: int) -> Statement:
    """It changes nothing if the work is in the line already."""
    _, name = line_of(route)
    return Statement(_INSERT, ("joins", -operation_id, 0, WORK_LINE, name, key, now, 0))


def work_leaves(operation_id: int) -> Statement:
    return Statement(_INSERT, ("leaves", -operation_id, 0, WORK_LINE, "", None, 0, 0))


def is_insertion(statement: Statement) -> bool:
    return statement.sql == _INSERT


async def take(transaction: Transaction, limit: int) -> list[NoticeRow]:
    """The oldest. One whose commit ended before another's began has the lower ID."""
    return sorted(map(NoticeRow._make, await transaction.run(_TAKE, [(limit,)])))


@lru_cache(maxsize=4096)
def line_of(route: Route) -> tuple[int, str]:
    """Its ID and its name. The endpoint's name is left out, so a rename moves nobody."""
    name = as_json((route.endpoint_id, route.service, route.operation))
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7]), name


@lru_cache(maxsize=4096)
def route_named(name: str) -> Route:
    endpoint_id, service, operation = msgspec.json.decode(name)
    return Route(endpoint_id, "", service, operation)
