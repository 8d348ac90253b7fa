"""Finding operations. No search reads more than a page's worth of each index that it uses."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from nexusgw.ledger import identifiers
from nexusgw.ledger.tables import tallies
from nexusgw.store.columns import as_text
from nexusgw.store.database import Database

Query = tuple[str, list[object]]
"""Clauses with `?` for each argument."""

_HAS_OTHER_ID = "id IN (SELECT operation_id FROM other_request_ids WHERE request_id = ?)"
_OTHER_ID = "(SELECT o.request_id FROM other_request_ids AS o WHERE operation_id = id)"
_IS_WAITING = "EXISTS (SELECT 1 FROM turns WHERE holder IN (id, -id) AND stage <> 'begun')"


@dataclass(frozen=True, slots=True)
class Filter:
    text: str | None = None
    """A request ID, a token or a workflow ID."""
    request_id: str | None = None
    workflow_id: str | None = None
    """The caller's, or that of the workflow behind the operation."""
    endpoint_id: str | None = None
    caller: str | None = None
    """A key's name, or a namespace."""
    state: str | None = None
    waiting: bool = False
    """Only those that are delayed, or wait for a turn."""
    since: int | None = None
    until: int | None = None


async def find_ids(
    database: Database, filter: Filter, before_id: int | None, limit: int
) -> list[int]:
    """Newest first. A row's ID is its time, so a period is a range of IDs."""
    low = identifiers.first_id_at(filter.since or 0)
    high = min(before_id or identifiers.LAST_ID, identifiers.LAST_ID)
    if filter.until is not None:
        high = min(high, identifiers.first_id_at(filter.until))

    found: set[int] = set()
    async for clauses, args in _queries(database, filter, low, high):
        *pieces, last = f"SELECT id FROM operations WHERE {clauses} LIMIT ?".split("?")
        sql = "".join(f"{piece}${n}" for n, piece in enumerate(pieces, start=1)) + last
        found.update(id for (id,) in await database.fetch(sql, *args, limit))
    return sorted(found, reverse=True)[:limit]


async def _queries(database: Database, filter: Filter, low: int, high: int) -> AsyncIterator[Query]:
    narrowed, narrowing = _conditions(filter)
    if named := _names(filter):
        for clause, args in named:
            # `+ 0` keeps the planner from walking all rows in the order of their IDs.
            rest = f"AND id + 0 >= ? AND id + 0 < ?{narrowed} ORDER BY id + 0 DESC"
            yield f"{clause} {rest}", [*args, low, high, *narrowing]
    elif not narrowed:
        yield "id >= ? AND id < ? ORDER BY id DESC", [low, high]
    else:
        if filter.state in (None, "running"):
            # Naming the state only as the index does lets that answer without the rows.
            narrowed, narrowing = _conditions(replace(filter, state=None))
            clauses = f"state = 'running' AND id >= ? AND id < ?{narrowed} ORDER BY id DESC"
            yield clauses, [low, high, *narrowing]
        for group in await tallies.read(database):
            if _admits(filter, group):
                id = tallies.group_id(group)
                clauses = "strand IS NOT NULL AND (strand, id) >= (?, ?) AND (strand, id) < (?, ?)"
                yield f"{clauses} ORDER BY strand DESC, id DESC", [id, low, id, high]


def _names(filter: Filter) -> list[Query]:
    """Conditions that an index answers with few rows. An operation may meet any one of them."""
    named: list[Query] = []
    if (request_id := filter.request_id or filter.text) is not None:
        first, last = identifiers.keys_of(request_id)
        named.append(("key BETWEEN ? AND ? AND request_id = ?", [first, last, as_text(request_id)]))
        named.append((_HAS_OTHER_ID, [as_text(request_id)]))
    if (workflow_id := filter.workflow_id or filter.text) is not None:
        columns = ("workflow_id", "caller_workflow_id")
        named.extend((f"{column} = ?", [as_text(workflow_id)]) for column in columns)
    if (id := identifiers.id_in(filter.text or "")) is not None:
        named.append(("id = ?", [id]))
    return named


def _conditions(filter: Filter) -> Query:
    caller = filter.caller and as_text(filter.caller)
    workflow_id = filter.workflow_id and as_text(filter.workflow_id)
    wanted = {
        "endpoint_id = ?": filter.endpoint_id,
        "state = ?": filter.state,
        "? IN (caller_key, caller_namespace)": caller,
        f"? IN (request_id, {_OTHER_ID})": filter.request_id and as_text(filter.request_id),
        "? IN (workflow_id, caller_workflow_id)": workflow_id,
    }
    given = {clause: value for clause, value in wanted.items() if value is not None}
    clauses = [*given, _IS_WAITING] if filter.waiting else given
    return "".join(f" AND {clause}" for clause in clauses), [*given.values()]


def _admits(filter: Filter, group: tallies.Group) -> bool:
    return (
        not filter.waiting
        and filter.endpoint_id in (None, group.endpoint_id)
        and filter.state in (None, group.state)
        and (filter.caller is None or filter.caller in (group.caller_key, group.caller_namespace))
    )
