"""The `operations` and `inputs` tables."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Sequence
from typing import NamedTuple

from nexusgw.ledger import phases
from nexusgw.ledger.records import Change, Input, Operation
from nexusgw.ledger.tables import dead_letters, history, notices, outbox, subjects, tallies
from nexusgw.ledger.tables.search import Filter, find_ids
from nexusgw.store.columns import as_json, as_text, marks_for
from nexusgw.store.database import Database, Row, Statement, Transaction, Write, add_up
from nexusgw.store.records import Records, decoder

# The column `followed` is `phases.awaits_workflow`, and `strand` is the ID of a `tallies.Group`.
_REVISED = "id, revision, state, workflow_id, followed, due_at, expires_at, record, strand"
_FIXED = "key, request_id, caller_workflow_id, endpoint_id, caller_key, caller_namespace"

_INSERT = f"""
    INSERT INTO operations ({_REVISED}, {_FIXED})
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
    ON CONFLICT DO NOTHING RETURNING key
"""
_UPDATE = """
    UPDATE operations SET
        revision = $2, state = $3, workflow_id = $4, followed = $5, due_at = $6, expires_at = $7,
        record = $8, strand = $9
    WHERE id = $1 AND revision + 1 = $2 RETURNING id, revision
"""

_ARRAYS = """
    $1::bigint[], $2::bigint[], $3::text[], $4::text[], $5::boolean[], $6::bigint[], $7::bigint[],
    $8::text[], $9::bigint[]
"""
_INSERT_ALL = f"""
    INSERT INTO operations ({_REVISED}, {_FIXED}) SELECT * FROM unnest(
        {_ARRAYS}, $10::bytea[], $11::text[], $12::text[], $13::text[], $14::text[], $15::text[]
    ) ON CONFLICT DO NOTHING RETURNING key
"""
# `ANY` repeats the join, so that no plan reads the whole table, however small it was when planned.
_UPDATE_ALL = f"""
    UPDATE operations AS o SET
        revision = n.revision, state = n.state, workflow_id = n.workflow_id, followed = n.followed,
        due_at = n.due_at, expires_at = n.expires_at, record = n.record, strand = n.strand
    FROM unnest({_ARRAYS}) AS n ({_REVISED})
    WHERE o.id = ANY($1) AND o.id = n.id AND o.revision + 1 = n.revision
    RETURNING o.id, o.revision
"""

_INSERT_INPUT = "INSERT INTO inputs VALUES ($1, $2) ON CONFLICT DO NOTHING"
_INSERT_OTHER_ID = "INSERT INTO other_request_ids VALUES ($1, $2)"

_IS_EXPIRED = """
    expires_at <= $1 AND NOT EXISTS (
        SELECT 1 FROM outbox WHERE operation_id = operations.id AND due_at IS NOT NULL
    )
"""
_EXPIRED = f"""
    SELECT id, (SELECT 1 FROM history WHERE operation_id = operations.id LIMIT 1) FROM operations
    WHERE {_IS_EXPIRED} ORDER BY expires_at LIMIT $2
"""
_PURGE = f"""
    DELETE FROM operations WHERE id = $2 AND {_IS_EXPIRED}
    RETURNING endpoint_id, caller_key, caller_namespace, state
"""
_COUNT_OPEN = """
    SELECT endpoint_id, count(*) FROM operations WHERE state = 'running' GROUP BY endpoint_id
"""
_DUE = """
    SELECT id, record, due_at FROM operations WHERE due_at <= $1 AND (due_at, id) > ($2, $3)
    ORDER BY due_at, id LIMIT $4
"""
_BY_ID = "SELECT id, record FROM operations WHERE id = $1"
_AWAITING = "SELECT id, record FROM operations WHERE followed AND id > $1 ORDER BY id LIMIT $2"

_decode, _decode_input = decoder(Operation), decoder(Input)


class Count(NamedTuple):
    endpoint_id: str
    state: str
    operations: int


class OperationTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._records = Records("operations", lambda row: _decode(row[1]), database.unreadable)
        self._inputs = Records("inputs", lambda row: _decode_input(row[1]), database.unreadable)

    def insert(self, change: Change) -> Awaitable[bool]:
        """Add an operation, unless its key or ID is taken."""
        new = change.operation
        args = (
            *_columns(new),
            new.key,
            as_text(new.request_id),
            new.origin and as_text(new.origin.id),
            new.route.endpoint_id,
            new.caller.key,
            new.caller.claimed_namespace and as_text(new.caller.claimed_namespace),
        )
        guard = Statement(_INSERT, args, _INSERT_ALL)
        dependents = _dependents(change) + history.of_rerun(new)
        if new.other_request_id:
            dependents.append(Statement(_INSERT_OTHER_ID, (new.id, as_text(new.other_request_id))))
        return self._database.write(guard, (new.key,), dependents)

    def update(self, change: Change) -> Awaitable[bool]:
        """Store a revision, unless the row has moved on from the one before it."""
        new = change.operation
        guard = Statement(_UPDATE, _columns(new), _UPDATE_ALL)
        return self._database.write(guard, (new.id, new.revision), _dependents(change))

    async def read_within(self, transaction: Transaction, ids: Sequence[int]) -> list[Operation]:
        rows = await transaction.run(_BY_ID, [(id,) for id in ids]) if ids else []
        return self._records.readable(rows)

    async def begin_within(
        self, transaction: Transaction, changes: Sequence[Change]
    ) -> list[Change]:
        """Store revisions that `turns.begin` made, and give those that came first."""
        if not changes:
            return []
        writes = [
            Write(Statement(_UPDATE, _columns(new), _UPDATE_ALL), (new.id, new.revision), (), 0)
            # In the order in which a shared commit takes its locks.
            for new in sorted((change.operation for change in changes), key=lambda new: new.id)
        ]
        won = {write.identity[0] for write in await transaction.guard(_UPDATE, writes)}
        return [change for change in changes if change.operation.id in won]

    async def get(self, operation_id: int) -> Operation | None:
        row = await self._database.lookup(_BY_ID, operation_id)
        return self._records.one(row) if row else None

    async def by_key(self, key: bytes) -> Operation | None:
        sql = "SELECT key, id, record FROM operations WHERE key = $1"
        row = await self._database.lookup(sql, key)
        return self._records.one(row[1:]) if row else None

    async def input_of(self, operation_id: int) -> Input | None:
        sql = "SELECT operation_id, record FROM inputs WHERE operation_id = $1"
        row = await self._database.lookup(sql, operation_id)
        return self._inputs.one(row) if row else None

    async def due(self, now: int, page: int) -> AsyncIterator[list[Operation]]:
        """Operations with a timer that has run out, a page at a time, most overdue first."""
        due_at = id = 0
        while rows := await self._database.fetch(_DUE, now, due_at, id, page):
            yield self._records.readable(rows)
            if len(rows) < page:
                return
            id, _, due_at = rows[-1]

    async def awaiting_after(self, id: int, limit: int) -> tuple[list[Operation], int]:
        """Operations that await a workflow, oldest first, and the last row's ID or else 0."""
        rows = await self._database.fetch(_AWAITING, id, limit)
        return self._records.readable(rows), rows[-1][0] if rows else 0

    async def awaiting(self, workflow_ids: Sequence[str]) -> list[Operation]:
        marks = marks_for(workflow_ids)
        # The cast keeps the planner from walking the index of all that await a workflow.
        sql = f"SELECT id, record FROM operations WHERE workflow_id IN ({marks})"
        rows = await self._database.fetch(
            f"{sql} AND CAST(followed AS INTEGER) = 1", *map(as_text, workflow_ids)
        )
        return self._records.readable(rows)

    async def open_on_workflow(self, workflow_id: str) -> list[Operation]:
        """All of them or an error, since a cancel is decided by who else waits."""
        sql = "SELECT id, record FROM operations WHERE workflow_id = $1 AND state = 'running'"
        return list(map(self._records.one, await self._database.fetch(sql, as_text(workflow_id))))

    async def search(self, filter: Filter, before_id: int | None, limit: int) -> list[Operation]:
        """Newest first."""
        ids = await find_ids(self._database, filter, before_id, limit)
        rows = await asyncio.gather(*(self._database.lookup(_BY_ID, id) for id in ids))
        return self._records.readable(row for row in rows if row)

    async def oldest_open(self, limit: int, *, attended: bool = False) -> list[Operation]:
        """If `attended`, without those that only wait for their caller to retry."""
        only = "AND expires_at IS NULL" if attended else ""
        sql = (
            f"SELECT id, record FROM operations WHERE state = 'running' {only} ORDER BY id LIMIT $1"
        )
        return await self._records.first(limit, lambda rows: self._database.fetch(sql, rows))

    async def counts(self) -> list[Count]:
        """By endpoint and state. Its cost grows with the open operations only."""
        closed: Counter[tuple[str, str]] = Counter()
        for group, count in (await tallies.read(self._database)).items():
            closed[group.endpoint_id, group.state] += count
        running = [Count(id, "running", n) for id, n in await self._database.fetch(_COUNT_OPEN)]
        return running + [Count(*which, count) for which, count in closed.items()]

    async def count_due(self, by: int) -> int:
        rows = await self._database.fetch("SELECT count(*) FROM operations WHERE due_at <= $1", by)
        return int(rows[0][0])

    async def purge(self, now: int, limit: int) -> int:
        """Delete some operations whose retention is over and whose callbacks are finished."""
        if not (expired := await self._database.fetch(_EXPIRED, now, limit)):
            return 0
        async with self._database.transaction() as transaction:
            gone = await transaction.run_briefly(_PURGE, sorted((now, id) for id, _ in expired))
            await transaction.run(history.DROP_IF_ORPHAN, [(id,) for id, told in expired if told])
            closed = (tallies.Group(*row) for row in gone if row[3] != "running")
            await add_up(transaction, map(tallies.tally, closed), each=-1)
        return len(gone)


def _columns(operation: Operation) -> Row:
    due_at = phases.due_at(operation)
    return (
        operation.id,
        operation.revision,
        operation.state,
        operation.workflow and as_text(operation.workflow.id),
        phases.awaits_workflow(operation),
        due_at,
        phases.expires_at(operation) if due_at is None else None,
        as_json(operation),
        operation.outcome and tallies.tally_of(operation).args[0],
    )


def _dependents(change: Change) -> list[Statement]:
    dependents: list[Statement] = [tallies.tally_of(change.operation)] if change.closes else []
    for delivery in change.deliveries:
        dependents.append(outbox.insertion(delivery))
    if change.input is not None:
        dependents.append(Statement(_INSERT_INPUT, (change.operation.id, as_json(change.input))))
    for digest in change.subjects:
        dependents.append(subjects.insertion(digest, change.operation))
    for letter in change.letters:
        dependents += dead_letters.filing(letter)
    if change.notice or change.queued:
        dependents.append(notices.insertion(change))
    return dependents
