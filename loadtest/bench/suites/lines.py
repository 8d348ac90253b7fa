"""The echo while 500,000 calls wait for a rate and 500,000 are delayed, and with no such calls.

"By key" is the echo under `serialize_by`.
"""

import asyncio
import hashlib
from collections.abc import Sequence

from harness.names import unique
from loadtest.bench.filler import ORIGINALS, fill, name
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import Stage, calls_to
from nexusgw.app.caller import Caller
from nexusgw.base.policy import Policy
from nexusgw.ledger.creation import Submission, create_waiting
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Input, Route, Terms, Turn
from nexusgw.protocol.content import json_payload
from nexusgw.registry.endpoints import Endpoint

_STORES = ("SQLite", "PostgreSQL")
_CALLS = 1_000_000
_DAY_MS = 86_400_000
_POLICIES = {"bench/nap": {"rate": "1/h"}, "bench/echo_any": {"serialize_by": "{order}"}}

BOUNDS = [
    bound
    for store in _STORES
    for bound in (
        Bound("calls/s", f"{store}, full", f"{store}, empty", at_least=0.8),
        Bound("calls/s", f"{store}, full, by key", f"{store}, empty, by key", at_least=0.8),
        Bound("peak MB", f"{store}, full", f"{store}, empty", at_most=1.2),
    )
]

# The line's length and the copies' rows in it, as their notices would have made them.
_COUNT = f"""
    INSERT INTO line_lengths
    SELECT line, route, sum(queued) * {_CALLS // ORIGINALS} FROM line_notices GROUP BY line, route
"""
_LINE_UP = """
    INSERT INTO turns (holder, stage, ticket, line, route, since, ready_at)
    SELECT id, CASE WHEN record LIKE '%"delayed"%' THEN 'delayed' ELSE 'ready' END, 0,
        (SELECT min(line) FROM line_lengths), (SELECT min(route) FROM line_lengths), $1, $1
    FROM operations ORDER BY id
"""


async def contenders(stage: Stage) -> dict[str, Contender]:
    async def databases() -> list[str]:
        return [f"sqlite:///{stage.folder / unique('ledger')}", await stage.postgres()]

    full, empty, found = await databases(), await databases(), {}
    await asyncio.gather(*map(_fill, full))
    for size, urls in ("full", full), ("empty", empty):
        for store, url in zip(_STORES, urls, strict=True):
            gateway = await stage.gateway(database=url, policies=_POLICIES)
            found[f"{store}, {size}"] = calls_to(gateway)
            found[f"{store}, {size}, by key"] = calls_to(gateway, "bench/echo_any", orders=10_000)
    return dict(sorted(found.items()))


async def _fill(url: str) -> None:
    await fill(url, _CALLS, _waiting)
    ledger = await Ledger.open(url)
    try:
        async with ledger.database.transaction(migrating=True) as transaction:
            await transaction.run(_COUNT)
            await transaction.run("DELETE FROM line_notices")
            await transaction.run(_LINE_UP, [(ledger.now(),)])
        if (waiting := sum(count.operations for count in await ledger.lines.census())) != _CALLS:
            raise WrongAnswers(f"{waiting:,} calls are waiting.")
    finally:
        await ledger.close()


def _waiting(n: int, at: int, endpoints: Sequence[Endpoint], now: int) -> Change:
    route = Route(endpoints[0].id, endpoints[0].name, "bench", "nap")
    input = Input(json_payload(0).SerializeToString(), {}, ())
    submission = Submission(route, Terms.of(Policy()), Caller(), name("order", n), input)
    turn = Turn("delayed", now + _DAY_MS, waited=True) if n % 2 else Turn("waiting", now)
    fingerprint = hashlib.sha256(input.payload).digest()
    return create_waiting(submission, submission.key(), fingerprint, at, turn, caller_waits=False)
