"""A small JSON echo on 64 connections, with a new request ID each time and every call recorded."""

from dataclasses import replace

from loadtest.bench.frame import Contender, Target
from loadtest.bench.stage import Stage, calls_to

TARGETS = [
    Target("peak MB", "SQLite", at_most=250, aim=150),
    Target("peak MB", "PostgreSQL", at_most=250, aim=150),
]


async def contenders(stage: Stage) -> dict[str, Contender]:
    pair = await stage.gateway(database=await stage.postgres(), processes=2)
    return {
        "SQLite": calls_to(await stage.gateway()),
        "Temporal's route": await stage.temporal_route(),
        "PostgreSQL": calls_to(await stage.gateway(database=await stage.postgres())),
        "PostgreSQL, 2 processes": replace(calls_to(pair), watch=None),
        "bare aiohttp": await stage.bare_aiohttp(),
    }
