"""What each recorded echo costs PostgreSQL, for sizing a database."""

from functools import partial

from loadtest.bench.frame import Contender, Target
from loadtest.bench.stage import Stage, calls_to
from loadtest.bench.wrk import Calls
from nexusgw.store.store import Store

TARGETS: list[Target] = []
ROUNDS = 1

_TOTALS = """
    SELECT (SELECT count(*) FROM operations), (pg_current_wal_lsn() - '0/0')::bigint,
        pg_total_relation_size('operations'), txid_current()
"""


async def contenders(stage: Stage) -> dict[str, Contender]:
    database = await stage.postgres()
    return {
        "PostgreSQL": partial(_cost, database, calls_to(await stage.gateway(database=database)))
    }


async def _cost(database: str, calls: Calls, seconds: int) -> dict[str, float]:
    store = await Store.open(database)
    [before] = await store.database.fetch(_TOTALS)
    await calls(seconds)
    [after] = await store.database.fetch(_TOTALS)
    await store.close()
    count, logged, stored, commits = (b - a for a, b in zip(before, after, strict=True))
    return {
        "WAL bytes/call": logged / count,
        "stored bytes/call": stored / count,
        "calls/commit": count / commits,
    }
