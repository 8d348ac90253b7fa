"""A write that shares its commit with no other, as one PostgreSQL statement.

A statement outside a transaction commits by itself, so it takes one round trip where BEGIN, the
guard, each dependent and COMMIT take one each. The parts of such a statement run in no set order
and do not see each other's rows. So the dependents may only insert their own arguments, each into
a table of its own, and only one may update a row that is there, since that takes a lock.
"""

import re
from functools import lru_cache

from nexusgw.store.database import Statement, Tally, Write

_PARAMETER = re.compile(r"\$(\d+)")
_INSERT = re.compile(
    r"\s*(?P<into>INSERT INTO (?P<table>\w+)[\w\s(,)]*)\bVALUES \((?P<values>[$\d, ]+)\)"
    r"\s*(?P<conflict>ON CONFLICT .*)?",
    re.DOTALL,
)


def as_one_statement(write: Write) -> Statement | None:
    """It returns a row if the guard changed one. None if the dependents need a transaction."""
    guard = write.guard
    if not write.dependents:
        return guard
    args, dependents = [*guard.args], []
    for dependent in write.dependents:
        dependents.append((dependent.sql, len(args)))
        args += (*dependent.args, 1) if isinstance(dependent, Tally) else dependent.args
    sql = _joined(guard.sql, *dependents)
    return Statement(sql, args) if sql else None


@lru_cache(maxsize=64)
def _joined(guard: str, *dependents: tuple[str, int]) -> str | None:
    """Each dependent comes with the number of parameters that are taken before its own."""
    inserts = [
        insert for sql, taken in dependents if (insert := _INSERT.fullmatch(_shifted(sql, taken)))
    ]
    tables = {insert["table"] for insert in inserts}
    upserts = sum("DO UPDATE" in insert[0] for insert in inserts)
    if len(tables) < len(dependents) or upserts > 1:
        return None
    parts = (
        f"{insert['table']}_row AS ({insert['into']} SELECT {insert['values']}"
        f" WHERE EXISTS (SELECT FROM won) {insert['conflict'] or ''})"
        for insert in inserts
    )
    return f"WITH won AS ({guard}), {', '.join(parts)} SELECT 1 FROM won"


def _shifted(sql: str, taken: int) -> str:
    return _PARAMETER.sub(lambda found: f"${int(found[1]) + taken}", sql)
