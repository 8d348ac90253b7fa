"""Turns that a built-in service takes for an operation's asynchronous work."""

from collections.abc import Callable

from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.line_limits import turn_key
from nexusgw.ledger.records import Route
from nexusgw.ledger.tables import notices
from nexusgw.ledger.tables.lines import turn_message
from nexusgw.store.database import Statement


class WorkTurns:
    """Work with equal keys goes one at a time, in the same lines as calls under `serialize_by`.

    The service hears that a turn has come by a message whose body is the operation's ID.
    """

    def __init__(self, ledger: Ledger, route: Route, noticed: Callable[[], None]) -> None:
        self._ledger = ledger
        self._route = route
        self._noticed = noticed
        self.message_kind = turn_message(route.service)

    def joining(self, operation_id: int, key: str) -> Statement:
        """Give it to `Host.write` as a dependent."""
        return notices.work_joins(operation_id, self._route, self._key(key), self._ledger.now())

    async def leave(self, operation_id: int) -> None:
        """Whether it has its turn, waits for it, or has left already."""
        statement = notices.work_leaves(operation_id)
        async with self._ledger.database.transaction() as transaction:
            await transaction.run(statement.sql, [statement.args])
        self._noticed()

    async def holder(self, key: str) -> int | None:
        return await self._ledger.lines.first_with(self._key(key))

    async def awaited(self) -> list[int]:
        """The operations whose work has a turn that other work waits for."""
        return await self._ledger.lines.awaited_work(self._route)

    def _key(self, key: str) -> bytes:
        return turn_key(f"{self._route.service}/{self._route.operation}", key)
