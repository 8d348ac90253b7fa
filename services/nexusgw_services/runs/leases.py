"""The `run_leases` table. A concurrency key is a lease that lasts until its run ends."""

from nexusgw.extension.storage import Database, Statement
from nexusgw_services.runs.records import RunRecord, digest

_FOR_EVER = 2**62
_KEPT_MS = 24 * 3600 * 1000

# Tokens start at the time, so they still rise after a row has been purged. A released lease has
# holder 0, and is free even to a replica whose clock is behind: nobody would tell it a second time.
_TAKE = """
    INSERT INTO run_leases AS old (name, holder, token, until) VALUES ($1, $2, $3, $4)
    ON CONFLICT (name) DO UPDATE
    SET holder = $2, until = $4,
        token = old.token + CASE WHEN old.holder = $2 AND old.until > $3 THEN 0 ELSE 1 END
    WHERE old.holder IN ($2, 0) OR old.until <= $3
"""
_READ = "SELECT name, holder, token FROM run_leases WHERE name = $1"
_RELEASE = "UPDATE run_leases SET holder = 0, until = $2 WHERE holder = $1"


class Leases:
    """Its statements follow a change to the run, so a superseded attempt takes no lease."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def taking(self, run: RunRecord, name: str, duration: int) -> Statement:
        now = self._database.now()
        return Statement(_TAKE, (digest("lease", name), run.number, now, now + duration))

    async def token(self, run: RunRecord, name: str) -> int | None:
        row = await self._database.lookup(_READ, digest("lease", name))
        return int(row[2]) if row and row[1] == run.number else None

    def releasing(self, run: RunRecord, name: str | None = None) -> Statement:
        """With no name: all that the run holds."""
        args = (run.number, self._database.now())
        if name is None:
            return Statement(_RELEASE, args)
        return Statement(f"{_RELEASE} AND name = $3", (*args, digest("lease", name)))

    def taking_key(self, run: RunRecord) -> Statement:
        name = digest("key", run.concurrency_key)
        return Statement(_TAKE, (name, run.number, self._database.now(), _FOR_EVER))

    async def has_key(self, run: RunRecord) -> bool:
        row = await self._database.lookup(_READ, digest("key", run.concurrency_key))
        return row is not None and row[1] == run.number

    async def purge(self, now: int) -> None:
        cutoff = now - _KEPT_MS
        if await self._database.fetch("SELECT 1 FROM run_leases WHERE until < $1 LIMIT 1", cutoff):
            async with self._database.transaction() as transaction:
                await transaction.run("DELETE FROM run_leases WHERE until < $1", [(cutoff,)])
