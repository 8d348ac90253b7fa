"""The tables `runs` and `run_entries`. Every write is a new revision of a run."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from nexusgw.extension.service import Host
from nexusgw.extension.storage import Database, Row, Statement, as_json, marks_for, revise
from nexusgw_services.runs.leases import Leases
from nexusgw_services.runs.records import Entry, RunChange, RunRecord

MESSAGE_KIND = "runs"

Rule = Callable[[RunRecord, int], RunChange | None]

_INSERT = """
    INSERT INTO runs (
        number, revision, operation_id, state, queued_for, not_before, expires_at, record,
        id, handler, owner
    ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
    ON CONFLICT DO NOTHING RETURNING number, revision
"""
_UPDATE = """
    UPDATE runs SET revision = $2, operation_id = $3, state = $4, queued_for = $5,
        not_before = $6, expires_at = $7, record = $8
    WHERE number = $1 AND revision + 1 = $2 RETURNING number, revision
"""
_DELETE = "DELETE FROM runs WHERE number = $1 AND revision = $2 RETURNING number"
_PUT = """
    INSERT INTO run_entries (run, key, position, kind, unread, record)
    VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (run, key) DO UPDATE SET position = $3, record = $6
"""
_FORGET = "DELETE FROM run_entries WHERE run = $1 AND key = $2"
_MARK_READ = "UPDATE run_entries SET unread = NULL WHERE run = $1 AND key = $2"

_decode_run = msgspec.json.Decoder(RunRecord).decode
_decode_entry = msgspec.json.Decoder(Entry).decode


class RunStore:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._database = host.database
        self.now = host.database.now
        self.leases = Leases(host.database)

    # Writing.

    async def insert(self, change: RunChange) -> bool:
        run, dependents = self._prepare(change)
        guard = Statement(_INSERT, (*_columns(run), run.id, run.handler, run.caller.key))
        return await self._host.write(guard, (run.number, run.revision), dependents)

    async def commit(self, change: RunChange, *also: Statement) -> RunRecord | None:
        """The new revision, or None if another came first."""
        run, dependents = self._prepare(change)
        guard, identity = Statement(_UPDATE, _columns(run)), (run.number, run.revision)
        return run if await self._host.write(guard, identity, [*dependents, *also]) else None

    async def change(self, run: RunRecord | None, rule: Rule, *also: Statement) -> RunRecord | None:
        """Apply a rule to the latest revision. None if the run is gone, or has been merged."""
        if run is None:
            return None
        return await revise(
            run,
            lambda latest: rule(latest, self.now()) if latest else None,
            lambda change: self.commit(change, *also),
            lambda _: self.of_operation(run.operation_id),
        )

    async def delete(self, run: RunRecord) -> None:
        await self._host.write(Statement(_DELETE, (run.number, run.revision)), (run.number,))

    def emptying(self, run: RunRecord) -> Statement:
        return Statement("DELETE FROM run_entries WHERE run = $1", (run.number,))

    def _prepare(self, change: RunChange) -> tuple[RunRecord, list[Statement]]:
        run, now, message = change.run, self.now(), change.message
        dependents = [Statement(_MARK_READ, (run.number, event.key)) for event in change.read]
        dependents += [Statement(_FORGET, (run.number, entry.key)) for entry in change.forgotten]
        for position, entry in enumerate(change.entries, run.entries + 1):
            record = as_json(replace(entry, position=position, at=now, attempt=run.attempts))
            key, unread = entry.key or str(position), entry.name if entry.kind == "event" else None
            args = (run.number, key, position, entry.kind, unread, record)
            dependents.append(Statement(_PUT, args))
        if message is not None:
            ref = f"{message.kind}/{message.operation_id}/{message.event or ''}"
            body = msgspec.json.encode(message)
            # A partition for each kind, so that an outage of Temporal does not hold up results.
            dependents.append(
                self._host.message(
                    MESSAGE_KIND, ref, body, partition=message.kind, about=message.operation_id
                )
            )
            if message.kind == "end":
                dependents.append(self.leases.releasing(run))
        if change.letter is not None:
            dependents.append(self._host.dead_letter(change.letter))
        entries = run.entries + len(change.entries)
        return replace(run, revision=run.revision + 1, entries=entries, updated_at=now), dependents

    # Runs.

    async def named(self, run_id: str) -> RunRecord | None:
        return await self._run_by("id", run_id)

    async def of_operation(self, operation_id: int) -> RunRecord | None:
        return await self._run_by("operation_id", operation_id)

    async def newest(self, before: int, limit: int, **equal: str | None) -> list[RunRecord]:
        """`equal` gives values for columns. None allows any."""
        given = {column: value for column, value in equal.items() if value is not None}
        conditions = "".join(f" AND {column} = ${n}" for n, column in enumerate(given, 3))
        clauses = f"number < $1{conditions} ORDER BY number DESC LIMIT $2"
        return await self._runs(clauses, before, limit, *given.values())

    async def oldest_open(self, limit: int) -> list[RunRecord]:
        return await self._runs("expires_at IS NULL ORDER BY number LIMIT $1", limit)

    async def expired(self, now: int, limit: int) -> list[RunRecord]:
        return await self._runs("expires_at <= $1 ORDER BY expires_at LIMIT $2", now, limit)

    async def unerased(self, operation_ids: Sequence[int]) -> list[RunRecord]:
        marks = marks_for(operation_ids)
        found = await self._runs(
            f"number IN ({marks}) OR operation_id IN ({marks})", *operation_ids
        )
        return [run for run in found if run.erased_at is None]

    async def oldest_to_line_up(self, concurrency_key: str) -> RunRecord | None:
        clauses = "queued_for = $1 AND not_before <= $2 ORDER BY number LIMIT 1"
        return next(iter(await self._runs(clauses, concurrency_key, self.now())), None)

    async def _run_by(self, column: str, value: object) -> RunRecord | None:
        sql = f"SELECT {column}, record FROM runs WHERE {column} = $1"
        row = await self._database.lookup(sql, value)
        return _decode_run(row[1]) if row else None

    async def _runs(self, clauses: str, *args: object) -> list[RunRecord]:
        rows = await self._database.fetch(f"SELECT record FROM runs WHERE {clauses}", *args)
        return [_decode_run(record) for (record,) in rows]

    # Their entries.

    async def entry(self, run: RunRecord, key: str) -> Entry | None:
        return next(iter(await self._entries(run, "key = $2", key)), None)

    async def count_entries(self, run: RunRecord) -> dict[str, int]:
        sql = "SELECT kind, count(*) FROM run_entries WHERE run = $1 GROUP BY kind"
        return dict(map(tuple, await self._database.fetch(sql, run.number)))

    async def remembered(self, run: RunRecord) -> dict[str, Entry]:
        """All that the function may ask for again."""
        kinds = "kind IN ('payload', 'step', 'wait', 'sleep', 'checkpoint')"
        return {entry.key: entry for entry in await self._entries(run, kinds)}

    async def unread(self, run: RunRecord) -> Sequence[Entry]:
        """The oldest unread event of each name that the run is waiting for."""
        names = {wait.name for wait in run.waits if wait.kind == "wait" and run.unread_events}
        clauses = "unread = $2 ORDER BY position LIMIT 1"
        found = [await self._entries(run, clauses, name) for name in names]
        return [event for events in found for event in events]

    async def history(
        self, run: RunRecord, after: int, limit: int, before: int | None = None
    ) -> list[Entry]:
        """Oldest first or, with `before`, newest first."""
        if before is None:
            return await self._entries(
                run, "position > $2 ORDER BY position LIMIT $3", after, limit
            )
        clauses = "position > $2 AND position < $3 ORDER BY position DESC LIMIT $4"
        return await self._entries(run, clauses, after, before, limit)

    async def _entries(self, run: RunRecord, clauses: str, *args: object) -> list[Entry]:
        sql = f"SELECT record FROM run_entries WHERE run = $1 AND {clauses}"
        return [_decode_entry(row[0]) for row in await self._database.fetch(sql, run.number, *args)]


async def has_run(database: Database, run_id: str) -> bool:
    return bool(await database.fetch("SELECT 1 FROM runs WHERE id = $1", run_id))


async def run_id_of(database: Database, operation_id: int) -> str | None:
    """Of the run that this operation began, or that it carries since a merge."""
    sql = "SELECT id FROM runs WHERE number = $1 OR operation_id = $1"
    return next((run_id for (run_id,) in await database.fetch(sql, operation_id)), None)


def _columns(run: RunRecord) -> Row:
    is_new = run.state == "queued" and not run.attempts and run.lined_up != run.operation_id
    queued_for = run.concurrency_key if is_new else None
    return (
        *(run.number, run.revision, run.operation_id, run.state, queued_for),
        *(run.not_before, run.expires_at, as_json(run)),
    )
