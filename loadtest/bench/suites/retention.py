"""How long rows outlive a retention of one second, under 30 s or more of the echo's full load.

A purge begins every 5 s.
"""

import asyncio
from functools import partial

from harness.names import unique
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to
from nexusgw.ledger.ledger import Ledger

# A purge runs every 5 s. One that manages half the rate of calls is 15 s behind after 30.
BOUNDS = [Bound("longest overdue s", store, at_most=10) for store in ("SQLite", "PostgreSQL")]
ROUNDS = 1

_LEAST_SECONDS = 30
_FIRST_TO_EXPIRE = "SELECT min(expires_at) FROM operations WHERE expires_at IS NOT NULL"


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {
        "SQLite": partial(_overdue, stage, f"sqlite:///{stage.folder / unique('ledger')}"),
        "PostgreSQL": partial(_overdue, stage, await stage.postgres()),
    }


async def _overdue(stage: Stage, database: str, seconds: int) -> dict[str, float]:
    policies, longest = {"bench/*": {"retention": "1s"}}, 0
    async with stage.new_gateway(database=database, policies=policies) as gateway:
        store = await Ledger.open(database)
        load = asyncio.create_task(calls_to(gateway)(max(seconds, _LEAST_SECONDS)))
        while not load.done():
            await asyncio.wait([load], timeout=0.5)
            if first := (await store.database.fetch(_FIRST_TO_EXPIRE))[0][0]:
                longest = max(longest, store.now() - first)
        await store.close()
    return load.result() | {"longest overdue s": longest / 1000}
