"""The `cursors` table: how far a background pass has got, when all replicas share its work."""

from msgspec import Struct

from nexusgw.store.database import Database, Statement

_READ = "SELECT name, revision, position, moved_at FROM cursors WHERE name = $1"
_MOVE = """
    INSERT INTO cursors (name, revision, position, moved_at) VALUES ($1, $2, $3, $4)
    ON CONFLICT (name) DO UPDATE SET revision = $2, position = $3, moved_at = $4
    WHERE cursors.revision + 1 = $2 RETURNING name, revision
"""


class Cursor(Struct, frozen=True):
    name: str
    revision: int = 0
    position: int = 0
    moved_at: int = 0


class CursorTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, name: str) -> Cursor:
        row = await self._database.lookup(_READ, name)
        return Cursor(*row) if row else Cursor(name)

    async def move(self, seen: Cursor, position: int) -> Cursor | None:
        """Of the replicas that saw the same revision, one gets an answer, and does the work."""
        moved = Cursor(seen.name, seen.revision + 1, position, self._database.now())
        guard = Statement(_MOVE, (moved.name, moved.revision, moved.position, moved.moved_at))
        return moved if await self._database.write(guard, (moved.name, moved.revision)) else None
