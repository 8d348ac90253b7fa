"""The echo on a ledger of 1,000,000 operations, and on one that is new in each round."""

import asyncio
from contextlib import nullcontext
from functools import partial

from harness.names import unique
from harness.postgres import new_database, shared_postgres
from loadtest.bench.filler import fill
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to

BOUNDS = [
    Bound("calls/s", f"{store}, full", f"{store}, empty", at_least=0.8, aim=0.95)
    for store in ("SQLite", "PostgreSQL")
]


async def contenders(stage: Stage) -> dict[str, Contender]:
    sqlite, postgres = f"sqlite:///{stage.folder / unique('ledger')}", await stage.postgres()
    await asyncio.gather(fill(sqlite, 1_000_000), fill(postgres, 1_000_000))
    return {
        "SQLite, full": calls_to(await stage.gateway(database=sqlite)),
        "SQLite, empty": partial(_on_empty, stage, None),
        "PostgreSQL, full": calls_to(await stage.gateway(database=postgres)),
        "PostgreSQL, empty": partial(_on_empty, stage, await stage.keep(shared_postgres())),
    }


async def _on_empty(stage: Stage, server: str | None, seconds: int) -> dict[str, float]:
    """Each round has a new ledger, since the round before has filled its own."""
    sqlite = nullcontext(f"sqlite:///{stage.folder / unique('ledger')}")
    async with (
        new_database(server) if server else sqlite as database,
        stage.new_gateway(database=database) as gateway,
    ):
        return await calls_to(gateway)(seconds)
