"""Batches and parcels. All progress is in these rows, so any step may run a second time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.json import Decoder
from msgspec.structs import replace

from nexusgw.extension.service import Host, Rate
from nexusgw.extension.storage import Row, Statement, Transaction, as_json, as_text
from nexusgw_services.pipeline.names import Address
from nexusgw_services.pipeline.records import Event, Parcel, Plan
from nexusgw_services.pipeline.sealing import Sealer

_PURGED_AT_ONCE = 20  # Batches, each of which may have a thousand claims.

_ADD = """
    INSERT INTO pipeline_batches VALUES ($1, 'new', $2, $3, $4, NULL, $5)
    ON CONFLICT DO NOTHING RETURNING id
"""
_MOVE = "UPDATE pipeline_batches SET workflow = $2 WHERE id = $1 RETURNING id"
_BEGIN = """
    UPDATE pipeline_batches SET state = 'planned' WHERE id = $1 AND state = 'new' RETURNING id
"""
# A row for each item of the JSON array $2, so that a batch's rows take one statement.
_ITEMS = {
    "sqlite": "SELECT key AS n, value FROM json_each($2)",
    "postgres": "SELECT ordinality - 1 AS n, value "
    "FROM json_array_elements_text($2) WITH ORDINALITY",
}
# In one order for all, so that two batches that share events cannot deadlock.
_CLAIM = """
    INSERT INTO pipeline_claims SELECT value, $1, n FROM ({items}) AS refs ORDER BY value, n
    ON CONFLICT DO NOTHING RETURNING position
"""
_ADD_ORIGINS = """
    INSERT INTO pipeline_origins SELECT $1, n, CAST(value AS BIGINT) FROM ({items}) AS ids
    WHERE value IS NOT NULL ON CONFLICT DO NOTHING
"""
_SAVE_PLAN = "UPDATE pipeline_batches SET plan = $2 WHERE id = $1"
_ADD_PARCEL = "INSERT INTO pipeline_parcels VALUES ($1, $2, $3, 0, $4, $5)"
_CLOSE = """
    UPDATE pipeline_batches SET state = 'closed', since = $2, events = NULL
    WHERE id = $1 AND state <> 'closed' RETURNING id
"""
_REVISE = """
    UPDATE pipeline_parcels SET revision = $3, due_at = $4, record = $5
    WHERE batch = $1 AND number = $2 AND revision + 1 = $3 RETURNING batch, number, revision
"""
# Release 0.1.0 booked here, and what it booked may lie far ahead.
_BOOKED_BEFORE = "SELECT target, free_at FROM pipeline_rates WHERE target = $1"
_EXPIRED = "SELECT id FROM pipeline_batches WHERE state = 'closed' AND since < $1 LIMIT $2"
_PURGE = "DELETE FROM pipeline_batches WHERE id = $1 RETURNING id"

_address, _events = Decoder(Address).decode, Decoder(list[Event]).decode
_plan, _parcel = Decoder(Plan).decode, Decoder(Parcel).decode


class Batch(NamedTuple):
    id: str
    state: str
    address: Address
    events: list[Event]


class OtherClaims(Exception):
    """A batch does not own the events that its plan took it to own. Nothing has been written."""

    def __init__(self, own: set[int]) -> None:
        self.own = own


class Tables:
    def __init__(self, host: Host, sealer: Sealer) -> None:
        self._host = host
        self._database = host.database
        self._sealer = sealer

    async def addition(
        self, id: str, workflow: str, address: Address, events: Sequence[Event]
    ) -> Statement:
        stored = await self._sealer.seal(events)
        return Statement(_ADD, (id, self._database.now(), workflow, as_json(address), stored))

    def noting_origins(self, id: str, events: Sequence[Event]) -> Statement:
        """It goes after the `addition` of a batch that no operation names."""
        return self._for_each(_ADD_ORIGINS, id, [event.operation_id for event in events])

    async def add(self, id: str, workflow: str, address: Address, events: Sequence[Event]) -> None:
        await self._host.write(await self.addition(id, workflow, address, events), (id,))

    async def move(self, id: str, workflow: str) -> None:
        """Another workflow will see to the batch."""
        await self._host.write(Statement(_MOVE, (id, workflow)), (id,))

    async def batch(self, id: str) -> Batch:
        sql = "SELECT id, state, address, events FROM pipeline_batches WHERE id = $1"
        if (row := await self._database.lookup(sql, id)) is None:
            raise LookupError(f"Batch {id} is not in this worker's database.")
        return Batch(id, row[1], _address(row[2]), _events(await self._sealer.open(row[3] or "[]")))

    async def origins(self, batch: str) -> dict[int, int]:
        """By position, the operation that brought each event, if the batch's ID does not say."""
        sql = "SELECT position, operation_id FROM pipeline_origins WHERE batch = $1"
        return dict(map(tuple, await self._database.fetch(sql, batch)))

    async def plan(self, id: str) -> Plan | None:
        row = await self._database.lookup("SELECT id, plan FROM pipeline_batches WHERE id = $1", id)
        return _plan(await self._sealer.open(row[1])) if row and row[1] else None

    async def save_plan(
        self,
        batch: Batch,
        plan: Plan,
        parcels: Sequence[Parcel],
        letters: Sequence[Statement],
        own: set[int] | None,
    ) -> bool:
        """The one commit in which a batch claims its events and says what becomes of them.

        `own` has the positions of those that no other has claimed, or is None to claim none.
        False if the batch had been planned already.
        """
        # The codec may be slow, so all is made ready before the transaction.
        statements = [Statement(_SAVE_PLAN, (batch.id, await self._sealer.seal(plan)))]
        for number, parcel in enumerate(parcels):
            row = (batch.id, number, as_text(parcel.target), parcel.due_at)
            statements.append(Statement(_ADD_PARCEL, (*row, await self._sealer.seal(parcel))))
        claim = self._for_each(_CLAIM, batch.id, [event.ref for event in batch.events])
        async with self._database.transaction() as transaction:
            if not await transaction.run(_BEGIN, [(batch.id,)]):
                return False
            if own is not None:
                claimed = {
                    position for (position,) in await transaction.run(claim.sql, [claim.args])
                }
                if claimed != own:
                    raise OtherClaims(claimed)
            await run_all(transaction, [*statements, *letters])
        return True

    async def claimant(self, ref: str) -> tuple[str, int] | None:
        """The batch that has the event, and its position there."""
        sql = "SELECT event, batch, position FROM pipeline_claims WHERE event = $1"
        row = await self._database.lookup(sql, ref)
        return (row[1], row[2]) if row else None

    async def parcels(self, batch: str) -> list[Parcel]:
        sql = "SELECT record FROM pipeline_parcels WHERE batch = $1 ORDER BY number"
        rows = await self._database.fetch(sql, batch)
        return [_parcel(await self._sealer.open(record)) for (record,) in rows]

    async def pending(self, batch: str, target: str | None, limit: int) -> list[tuple[int, Parcel]]:
        """With their numbers, those that are due soonest first."""
        rows = await self._database.fetch(
            "SELECT number, record FROM pipeline_parcels WHERE batch = $1 AND due_at IS NOT NULL "
            "AND $2 IN ('', target) ORDER BY due_at, number LIMIT $3",
            *(batch, as_text(target or ""), limit),
        )
        return [(number, _parcel(await self._sealer.open(record))) for number, record in rows]

    async def revise(
        self, batch: str, number: int, parcel: Parcel, dependents: Sequence[Statement] = ()
    ) -> None:
        """Nothing is written if the row has moved on since the parcel was read."""
        parcel = replace(parcel, revision=parcel.revision + 1)
        due_at = parcel.due_at if parcel.state == "pending" else None
        if due_at is None:
            parcel = replace(parcel, deliveries=[replace(d, json="") for d in parcel.deliveries])
        row = (batch, number, parcel.revision, due_at, await self._sealer.seal(parcel))
        await self._host.write(Statement(_REVISE, row), row[:3], dependents)

    async def book(self, target: str, rate: float) -> int:
        """The time at which one more request may go to a target."""
        before = await self._database.lookup(_BOOKED_BEFORE, target)
        pace = Rate(rate, 1) if rate > 1 else Rate(1, 1 / rate)
        return await self._host.book(f"pipeline/{target}", pace, before[1] // 1000 if before else 0)

    async def close(self, id: str) -> None:
        """Its retention begins."""
        await self._host.write(Statement(_CLOSE, (id, self._database.now())), (id,))

    async def open_since(self, before: int, after_id: str, limit: int) -> list[Row]:
        return await self._database.fetch(
            "SELECT id, state, workflow, since FROM pipeline_batches "
            "WHERE state <> 'closed' AND id > $1 AND since < $2 ORDER BY id LIMIT $3",
            *(after_id, before, limit),
        )

    async def purge(self, closed_before: int) -> None:
        while expired := await self._database.fetch(_EXPIRED, closed_before, _PURGED_AT_ONCE):
            async with self._database.transaction() as transaction:
                await transaction.run_briefly(_PURGE, sorted(map(tuple, expired)))

    def _for_each(self, sql: str, batch: str, items: Sequence[object]) -> Statement:
        return Statement(sql.format(items=_ITEMS[self._database.dialect]), (batch, as_json(items)))


async def run_all(transaction: Transaction, statements: Iterable[Statement]) -> None:
    rows: dict[str, list[Row]] = defaultdict(list)
    for statement in statements:
        rows[statement.sql].append(statement.args)
    for sql, all_args in rows.items():
        await transaction.run(sql, all_args)
