"""The echo on one connection, where no call shares a commit with another."""

from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to

BOUNDS = [
    Bound("p50 ms", "SQLite", "Temporal's route", at_most=0.6, aim=0.25),
    Bound("p50 ms", "PostgreSQL", "Temporal's route", at_most=0.8, aim=0.5),
]


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {
        "SQLite": calls_to(await stage.gateway(), connections=1),
        "Temporal's route": await stage.temporal_route(connections=1),
        "PostgreSQL": calls_to(await stage.gateway(database=await stage.postgres()), connections=1),
    }
