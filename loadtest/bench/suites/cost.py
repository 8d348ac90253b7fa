"""What each echo costs the gateway and PostgreSQL.

It divides the gateway's processor time and PostgreSQL's own counters by the number of calls.
"""

from functools import partial

import psutil

from harness.gateways import GatewayProcess
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to
from nexusgw.ledger.ledger import Ledger

BOUNDS: list[Bound] = []
ROUNDS = 1

_TOTALS = """
    SELECT (SELECT count(*) FROM operations), (pg_current_wal_lsn() - '0/0')::bigint,
        pg_total_relation_size('operations'), txid_current()
"""


async def contenders(stage: Stage) -> dict[str, Contender]:
    database = await stage.postgres()
    return {"PostgreSQL": partial(_cost, database, await stage.gateway(database=database))}


async def _cost(database: str, gateway: GatewayProcess, seconds: int) -> dict[str, float]:
    store, process = await Ledger.open(database), psutil.Process(gateway.process.pid)

    async def totals() -> list[float]:
        [row], times = await store.database.fetch(_TOTALS), process.cpu_times()
        return [*row, times.user + times.system]

    before = await totals()
    await calls_to(gateway)(seconds)
    after = await totals()
    await store.close()
    calls, logged, stored, commits, cpu = (b - a for a, b in zip(before, after, strict=True))
    return {
        "calls/CPU second": calls / cpu,
        "WAL bytes/call": logged / calls,
        "stored bytes/call": stored / calls,
        "calls/commit": calls / commits,
    }
