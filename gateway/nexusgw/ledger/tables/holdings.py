"""What the ledger's other tables hold for an operation, and deleting it.

In `outbox` and `dead_letters`, the column `about` names the operation of a row that is not tied to
it by `operation_id`, such as a service's.
"""

from collections.abc import Sequence

from nexusgw.ledger.erasure import Holding
from nexusgw.ledger.records import Route
from nexusgw.ledger.tables import history
from nexusgw.store.columns import as_json, marks_for
from nexusgw.store.database import Database

_PLACES = (
    # The kind, the table, and the column that names the operation.
    ("inputs", "inputs", "operation_id"),
    ("callbacks", "outbox", "operation_id"),
    ("dead_letters", "dead_letters", "operation_id"),
    ("dead_letters", "dead_letters", "about"),
)
# `+ 0` keeps the planner from walking the index of all that is due.
_OWED = "SELECT DISTINCT {0} FROM outbox WHERE {0} IN ({1}) AND due_at + 0 IS NOT NULL"
_BLANK_COLUMNS = "UPDATE operations SET caller_workflow_id = NULL WHERE id = $1"
_FORGET_OTHER_ID = "DELETE FROM other_request_ids WHERE operation_id = $1"
# The entries stay, since they say whether work was done.
_BLANK_HISTORY = "UPDATE history SET detail = '' WHERE operation_id = $1"

_KEPT_BRIEFLY = "SELECT id FROM operations WHERE expires_at BETWEEN 1 AND $1 AND record LIKE $2"
_EXPIRE = "UPDATE operations SET expires_at = 0 WHERE id = $1 AND expires_at IS NOT NULL"
_AT_ONCE = 500


async def find(database: Database, ids: Sequence[int]) -> list[Holding]:
    found, marks = [], marks_for(ids)
    for kind, table, column in _PLACES:
        sql = f"SELECT {column}, count(*) FROM {table} WHERE {column} IN ({marks}) GROUP BY 1"
        found += [Holding(id, kind, number) for id, number in await database.fetch(sql, *ids)]
    for column, what in (("operation_id", "a callback"), ("about", "a message in the outbox")):
        owed = await database.fetch(_OWED.format(column, marks), *ids)
        found += [Holding(id, "callbacks", 0, f"{what} is still to be sent") for (id,) in owed]
    sql = f"SELECT DISTINCT operation_id FROM history WHERE operation_id IN ({marks})"
    # Such a text counts as a part of its operation, though an operator may add it later.
    told = await database.fetch(f"{sql} AND detail <> ''", *ids)
    return found + [Holding(id, "operations", 0) for (id,) in told]


async def delete(database: Database, ids: Sequence[int]) -> None:
    rows = [(id,) for id in sorted(ids)]
    async with database.transaction() as transaction:
        await transaction.run(_BLANK_COLUMNS, rows)
        await transaction.run(_FORGET_OTHER_ID, rows)
        await transaction.run(_BLANK_HISTORY, rows)
        for _, table, column in _PLACES:
            await transaction.run(f"DELETE FROM {table} WHERE {column} = $1", rows)
        await transaction.run(history.DROP_IF_ORPHAN, rows)


async def expire_at_once(database: Database, route: Route, retention: int) -> None:
    """End the retention of every closed operation on a route, which must be a short one."""
    # No column has the route, so its text is looked for in the few rows that expire soon.
    pattern = f'%"route":{as_json(route).removesuffix("}")}%'
    rows = sorted(
        map(tuple, await database.fetch(_KEPT_BRIEFLY, database.now() + retention, pattern))
    )
    for first in range(0, len(rows), _AT_ONCE):
        async with database.transaction() as transaction:
            await transaction.run(_EXPIRE, rows[first : first + _AT_ONCE])
