"""The `line_notices` and `line_lengths` tables: what a commit tells a line.

A commit only adds to these, so no call waits for the lines' lock, and no crash can come between
the end of one turn and the news of it.
"""

import hashlib
import random
from functools import lru_cache
from typing import NamedTuple

import msgspec

from nexusgw.ledger.records import Change, LineNotice, Route
from nexusgw.store.columns import as_json
from nexusgw.store.database import Statement, Tally, Transaction

WORK_LINE = 0
"""The line of the turns that services take. Such a turn waits for nothing but its key."""

_INSERT = """
    INSERT INTO line_notices (kind, holder, ticket, line, route, key, since)
    VALUES ($1, $2, $3, $4, $5, $6, $7)
"""
_TAKE = """
    DELETE FROM line_notices WHERE id IN (SELECT id FROM line_notices ORDER BY id LIMIT $1)
    RETURNING id, kind, holder, ticket, line, route, key, since
"""
_LENGTHEN = """
    INSERT INTO line_lengths VALUES ($1, $2, $3, CAST($4 AS BIGINT) * CAST($5 AS BIGINT))
    ON CONFLICT (line, shard) DO UPDATE SET count = line_lengths.count + excluded.count
"""
_SHARD = random.SystemRandom().randrange(64)  # So that replicas seldom wait for each other's row.
_LOCKED_SHARD = -1  # For whoever has the lines' lock.


class NoticeRow(NamedTuple):
    id: int
    kind: LineNotice
    holder: int
    ticket: int
    line: int
    route: str
    key: bytes | None
    since: int


def dependents(change: Change) -> list[Statement]:
    operation, statements = change.operation, list[Statement]()
    assert operation.turn is not None
    turn, (line, route) = operation.turn, line_of(operation.route)
    if change.notice:
        key = None if change.notice == "delayed" else turn.key
        args = (change.notice, operation.id, turn.ticket, line, route, key, turn.since)
        statements.append(Statement(_INSERT, args))
    if change.queued:
        statements.append(Tally(_LENGTHEN, (line, _SHARD, route, change.queued)))
    return statements


def one_begun(route: Route) -> Tally:
    line, name = line_of(route)
    return Tally(_LENGTHEN, (line, _LOCKED_SHARD, name, -1))


def work_joins(operation_id: int, route: Route, key: bytes, now: int) -> Statement:
    """It changes nothing if the work is in the line already."""
    return Statement(_INSERT, ("joins", -operation_id, 0, WORK_LINE, line_of(route)[1], key, now))


def work_leaves(operation_id: int) -> Statement:
    return Statement(_INSERT, ("leaves", -operation_id, 0, WORK_LINE, "", None, 0))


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
