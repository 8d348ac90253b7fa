"""A write that shares its commit with no other, as one PostgreSQL statement.

A statement outside a transaction commits by itself, so it takes one round trip where BEGIN, the
guard, a tally and COMMIT take four.
"""

import re
from functools import lru_cache

from nexusgw.store.database import Statement, Tally, Write

_PARAMETER = re.compile(r"\$(\d+)")
_VALUES = re.compile(r"\bVALUES \(([$\d, ]+)\)")


def as_one_statement(write: Write) -> Statement | None:
    """It returns a row if the guard changed one. None if it has more to do than one tally."""
    match write.dependents:
        case []:
            return write.guard
        case [Tally(sql, args)] if joined := _joined(write.guard.sql, len(write.guard.args), sql):
            return Statement(joined, (*write.guard.args, *args, 1))
    return None


@lru_cache(maxsize=64)
def _joined(guard: str, taken: int, tally: str) -> str | None:
    """The guard has taken the first parameters."""
    tally = _PARAMETER.sub(lambda found: f"${int(found[1]) + taken}", tally)
    tally, count = _VALUES.subn(r"SELECT \1 WHERE EXISTS (SELECT FROM won)", tally)
    return f"WITH won AS ({guard}) {tally} RETURNING 1" if count == 1 else None
