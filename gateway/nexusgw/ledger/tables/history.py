"""The `history` table: what befell an operation that its own record does not say.

A call that goes well has no entry. Entries stay as long as their operation or any dead letter
about it, since they decide whether that letter may be run again.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nexusgw.ledger.identifiers import id_in
from nexusgw.ledger.records import DeadLetter, Operation
from nexusgw.store.columns import as_text
from nexusgw.store.database import Database, Statement

_COLUMNS = "operation_id, ref, at, kind, about, actor, detail, token"
_INSERT = f"""
    INSERT INTO history ({_COLUMNS}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING
"""
_COPY_RERUNS = f"""
    INSERT INTO history ({_COLUMNS})
    SELECT $1, ref, at, 'started', about, actor, detail, token FROM history
    WHERE operation_id = $2 AND kind = 'rerun' ON CONFLICT DO NOTHING
"""
DROP_IF_ORPHAN = """
    DELETE FROM history WHERE operation_id = $1
    AND NOT EXISTS (SELECT 1 FROM operations WHERE id = $1)
    AND NOT EXISTS (SELECT 1 FROM dead_letters WHERE operation_id = $1)
"""
_READ = f"SELECT {_COLUMNS} FROM history WHERE operation_id = $1 ORDER BY at, ref LIMIT 1000"
_HELD = 10_000


class HistoryRow(NamedTuple):
    operation_id: int
    ref: str
    """Names the event, so that reporting it twice makes one entry."""
    at: int
    kind: Literal["filed", "merged", "deleted", "rerun", "started", "unheard", "settled"]
    about: str = ""
    """A letter's category, `done` or `not_done`, or how many attempts a caller waited for."""
    actor: str = ""
    detail: str = ""
    """The only field that may hold a handler's or a person's words."""
    token: str = ""
    """Of another operation: a rerun, or the job that took a letter."""


def insertion(entry: HistoryRow) -> Statement:
    stored = entry._replace(ref=as_text(entry.ref), detail=entry.detail.replace("\0", "\ufffd"))
    return Statement(_INSERT, tuple(stored))


def filing(letter: DeadLetter) -> HistoryRow:
    assert letter.operation is not None
    id, ref = letter.operation.id, as_text(f"filed/{letter.ref}")
    return HistoryRow(id, ref, letter.created_at, "filed", letter.category, "", letter.reason)


def removal(
    letter: DeadLetter, how: Literal["merged", "deleted"], job: Operation | None, now: int
) -> list[Statement]:
    """For the commit in which a job takes a letter. The job learns of a rerun that it started."""
    if letter.operation is None:
        return []
    id, ref = letter.operation.id, f"removed/{letter.ref}"
    actor, token = (job.caller.key or "", job.token) if job else ("", "")
    entry = insertion(HistoryRow(id, ref, now, how, letter.category, actor, "", token))
    may_have_rerun = how == "merged" and letter.callback is None
    return [entry, Statement(_COPY_RERUNS, (job.id, id))] if job and may_have_rerun else [entry]


def of_rerun(new: Operation) -> list[Statement]:
    """For the commit that creates an operation: the one that it runs again leads to it."""
    if (old := id_in(new.rerun_of or "")) is None:
        return []
    return [insertion(HistoryRow(old, f"rerun/{new.id}", new.created_at, "rerun", token=new.token))]


def says_done(entries: Sequence[HistoryRow]) -> bool:
    return any(
        (e.kind, e.about) in (("filed", "late_result"), ("settled", "done")) for e in entries
    )


class HistoryTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unwritten: list[HistoryRow] = []

    async def of(self, operation_id: int, letters: Sequence[DeadLetter] = ()) -> list[HistoryRow]:
        """Oldest first. Give it the operation's letters: release 0.1.0 files them with no entry."""
        stored = [HistoryRow(*row) for row in await self._database.fetch(_READ, operation_id)]
        entries = {entry.ref: entry for entry in (*map(filing, letters), *stored)}
        return sorted(entries.values(), key=lambda entry: entry.at)

    async def add(self, entry: HistoryRow, dependents: Sequence[Statement] = ()) -> bool:
        """False if the event has an entry already."""
        guard = Statement(f"{_INSERT} RETURNING operation_id, ref", insertion(entry).args)
        return await self._database.write(guard, tuple(guard.args[:2]), dependents)

    def note_unheard(self, operation: Operation, why: str) -> None:
        """Its caller left with no outcome. No reply waits for this, so a crash may lose it."""
        if len(self._unwritten) < _HELD:
            id, now, attempts = operation.id, self._database.now(), str(operation.attempts)
            entry = HistoryRow(id, f"unheard/{attempts}", now, "unheard", attempts, "", why)
            self._unwritten.append(entry)

    async def flush(self) -> None:
        rows, self._unwritten = sorted(self._unwritten), []
        if rows:
            async with self._database.transaction() as transaction:
                await transaction.run(_INSERT, rows)
