"""The `rates` table, which spaces work out evenly across all replicas."""

import math

from nexusgw.protocol.rates import Rate
from nexusgw.store.database import Transaction

# Timers run late, so this much lost time may be made up for. Every period is stretched by twice as
# much, so that none has more than its number even when the work begins a little after its booking.
_SLACK_MICROSECONDS = 25_000

_READ = "SELECT booked_at FROM rates WHERE scope = $1"
_BOOK = """
    INSERT INTO rates AS r VALUES ($1, CAST($2 AS BIGINT) + $4) ON CONFLICT (scope) DO UPDATE
    SET booked_at = CASE WHEN r.booked_at + $3 > $2 THEN r.booked_at + $3 ELSE $2 END + $4
    RETURNING booked_at
"""


async def room(transaction: Transaction, scope: str, rate: Rate, now: int) -> tuple[int, int]:
    """How many may begin now, and the time at which the one after those may."""
    rows, gap = await transaction.run(_READ, [(scope,)]), _gap(rate)
    free_at = max(rows[0][0] + gap if rows else 0, _earliest(now))
    count = max((now * 1000 - free_at) // gap + 1, 0)
    return count, math.ceil((free_at + count * gap) / 1000)


async def book(transaction: Transaction, scope: str, rate: Rate, now: int, count: int = 1) -> int:
    """Take the next free times, however far off they are. Gives the last of them."""
    gap = _gap(rate)
    [(at,)] = await transaction.run(_BOOK, [(scope, _earliest(now), gap, (count - 1) * gap)])
    return math.ceil(int(at) / 1000)


def _gap(rate: Rate) -> int:
    return math.ceil((rate.seconds * 1e6 + 2 * _SLACK_MICROSECONDS) / rate.starts)


def _earliest(now: int) -> int:
    return now * 1000 - _SLACK_MICROSECONDS
